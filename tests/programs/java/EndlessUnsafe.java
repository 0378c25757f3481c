import sun.misc.Unsafe;

/**
 * Truth: takes 1 MiB at a time until it is refused, which without a ceiling is never, so it stops at 1 GiB untouched.
 * Then it tries to grow a block, frees two, and tries again. It prints how each step went.
 * With -Dwait=true it is ready once before all that.
 */
public final class EndlessUnsafe {
    private static final long MIB = 1 << 20;

    static long grow(Unsafe unsafe, long block) {
        try {
            long grown = unsafe.reallocateMemory(block, 2 * MIB);
            System.out.println("growth granted, holding " + unsafe.getInt(grown));
            return grown;
        } catch (OutOfMemoryError refusal) {
            System.out.println("growth refused, holding " + unsafe.getInt(block));
            return block;
        }
    }

    public static void main(String[] args) throws Exception {
        Unsafe unsafe = Cases.unsafe();
        if (Boolean.getBoolean("wait")) {
            Cases.ready();
        }
        long[] blocks = new long[1024];
        int count = 0;
        try {
            for (; count < blocks.length; count++) {
                blocks[count] = unsafe.allocateMemory(MIB);
            }
        } catch (OutOfMemoryError refusal) {
            System.out.println("refused after " + count * MIB);
        }
        unsafe.putInt(blocks[0], 42);
        blocks[0] = grow(unsafe, blocks[0]);
        unsafe.freeMemory(blocks[1]);
        unsafe.freeMemory(blocks[2]);
        grow(unsafe, blocks[0]);
        Cases.ready();
    }
}

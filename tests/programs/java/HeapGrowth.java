import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Truth: holds 32 MiB of direct buffers and 16 MiB of arrays, and collects. Under a high -XX:MinHeapFreeRatio that makes
 * the heap want to grow, though the program needs no more. With -Dleak=true it then adds arrays until the heap is
 * refused, and drops them.
 */
public final class HeapGrowth {
    private static final List<Object> HELD = new ArrayList<>();

    static void leak() {
        List<byte[]> arrays = new ArrayList<>();
        try {
            for (;;) {
                arrays.add(new byte[200]);
            }
        } catch (OutOfMemoryError refusal) {
            arrays = null;
            System.out.println("heap refused");
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 32; i++) {
            HELD.add(ByteBuffer.allocateDirect(1 << 20));
        }
        HELD.add(new byte[256][64 << 10]);
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
        if (Boolean.getBoolean("leak")) {
            leak();
        }
        Cases.ready();
    }
}

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.zip.Deflater;
import sun.misc.Unsafe;

/**
 * Truth: direct memory is lost in places that strain a stack walk, a different size in each: 1 MiB below 240 calls,
 * 2 MiB below 3,000, 3 MiB in a static initializer, 4 MiB in a loop that is compiled as it runs, 5 MiB by
 * reallocateMemory, 6 MiB in a method whose name is not ASCII, and 200 KiB in each of ten versions of a class that an
 * agent redefines. In between the program allocates until its stack overflows, and runs a child. It is its own agent.
 */
public final class OddPlaces {
    private static final long MIB = 1 << 20;
    private static Instrumentation agent;
    static Unsafe unsafe;

    static final class Table {
        static final long ADDRESS = unsafe.allocateMemory(3 * MIB);
    }

    /** The agent changes the name of this class's source file. */
    static final class Patched {
        static void store() {
            unsafe.allocateMemory(1024);
        }
    }

    public static void premain(String options, Instrumentation instrumentation) {
        agent = instrumentation;
    }

    static void descend(int depth, long size) {
        if (depth > 1) {
            descend(depth - 1, size);
        } else {
            unsafe.allocateMemory(size);
        }
    }

    static void longLoop() {
        for (int i = 0; i < 4096 * 1000; i++) {
            if (i % 1000 == 0) {
                unsafe.allocateMemory(1024);
            }
        }
    }

    static void grow() {
        long block = 0;
        for (int step = 1; step <= 5; step++) {
            block = unsafe.reallocateMemory(block, step * MIB);
        }
    }

    static void gr\u00f6\u00dfe() {
        unsafe.allocateMemory(6 * MIB);
    }

    static void overflow() {
        unsafe.freeMemory(unsafe.allocateMemory(64));
        new Deflater().end();
        overflow();
    }

    static void redefine() throws Exception {
        byte[] original = Files.readAllBytes(Paths.get(Patched.class.getResource("OddPlaces$Patched.class").toURI()));
        for (int version = 0; version < 10; version++) {
            String code = new String(original, StandardCharsets.ISO_8859_1);
            code = code.replace("OddPlaces.java", "Version_" + version + ".java");
            agent.redefineClasses(new ClassDefinition(Patched.class, code.getBytes(StandardCharsets.ISO_8859_1)));
            System.gc();
            for (int i = 0; i < 200; i++) {
                Patched.store();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        unsafe = Cases.unsafe();
        descend(240, MIB);
        descend(3000, 2 * MIB);
        unsafe.putByte(Table.ADDRESS, (byte) 1);
        longLoop();
        grow();
        gr\u00f6\u00dfe();
        try {
            overflow();
        } catch (StackOverflowError expected) {
            System.out.println("child ended with " + new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
        }
        redefine();
        Cases.ready();
    }
}

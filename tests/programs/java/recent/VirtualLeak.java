import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/**
 * Truth: 200 virtual threads each lose 50 blocks of 1 KiB in VirtualLeak.store, 31 calls of descend below
 * VirtualLeak.handle. They yield before every other block. Needs Java 21.
 */
public final class VirtualLeak {
    static void store(Unsafe unsafe, int block) {
        if (block % 2 == 1) {
            Thread.yield();
        }
        unsafe.allocateMemory(1024);
    }

    static void descend(Unsafe unsafe, int depth, int block) {
        if (depth > 0) {
            descend(unsafe, depth - 1, block);
        } else {
            store(unsafe, block);
        }
    }

    static void handle(Unsafe unsafe) {
        for (int block = 0; block < 50; block++) {
            descend(unsafe, 30, block);
        }
    }

    public static void main(String[] args) throws Exception {
        Unsafe unsafe = Cases.unsafe();
        // Java 25 warns at the first call, and a thread that waits for that is resumed below store.
        unsafe.freeMemory(unsafe.allocateMemory(1));
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            threads.add(Thread.startVirtualThread(() -> handle(unsafe)));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        Cases.ready();
    }
}

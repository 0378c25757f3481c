import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import javax.tools.ToolProvider;

/**
 * Takes what a JVM's flags allow: {@code FillEverything THREADS ROUNDS SOURCE DIRECTORY}.
 *
 * <p>It compiles SOURCE into DIRECTORY ROUNDS times, which loads classes and keeps the JIT busy; runs each thread to
 * the end of its stack; takes all direct memory; and churns the heap. Then it prints "ready" and waits for its input.
 */
public final class FillEverything {
    public static void main(String[] args) throws Exception {
        fillStacks(Integer.parseInt(args[0]));
        List<ByteBuffer> buffers = fillDirectMemory();
        Object[][] nodes = churnHeap();
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            ToolProvider.getSystemJavaCompiler().run(null, null, new ByteArrayOutputStream(), "-d", args[3], args[2]);
        }
        System.out.println("ready " + buffers.size());
        System.in.read();
        System.out.println(buffers.size() + nodes.length);
    }

    private static void fillStacks(int threads) throws InterruptedException {
        CountDownLatch filled = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(() -> {
                try {
                    descend();
                } catch (StackOverflowError expected) {
                    filled.countDown();
                }
                while (true) {
                    java.util.concurrent.locks.LockSupport.park();
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        filled.await();
    }

    private static int descend() {
        return descend() + 1;
    }

    private static List<ByteBuffer> fillDirectMemory() {
        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            while (true) {
                buffers.add(ByteBuffer.allocateDirect(1 << 20));
            }
        } catch (OutOfMemoryError expected) {
            buffers.remove(0); // the compiler's own I/O needs some
            return buffers;
        }
    }

    /** A quarter of the heap stays live, with references between distant objects for the remembered sets. */
    private static Object[][] churnHeap() {
        Object[][] nodes = new Object[(int) (Runtime.getRuntime().maxMemory() / 4 / 1100)][];
        Random random = new Random(1);
        for (long step = 0; step < 16L * nodes.length; step++) {
            Object[] other = nodes[random.nextInt(nodes.length)];
            nodes[random.nextInt(nodes.length)] = new Object[] {new byte[500], other == null ? null : other[0]};
        }
        return nodes;
    }
}

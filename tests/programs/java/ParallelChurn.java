import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Truth: eight threads each make 100 direct buffers of 1 MiB, and keep only their newest. */
public final class ParallelChurn {
    private static final ByteBuffer[] NEWEST = new ByteBuffer[8];

    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < NEWEST.length; i++) {
            int slot = i;
            threads.add(new Thread(() -> {
                for (int message = 0; message < 100; message++) {
                    NEWEST[slot] = ByteBuffer.allocateDirect(1 << 20);
                }
            }));
            threads.get(i).start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        Cases.ready();
    }
}

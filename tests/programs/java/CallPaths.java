import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import sun.misc.Unsafe;

/**
 * Truth: 64 call paths lead to one allocation. Four threads take each of them ROUNDS times (the argument), while the
 * JIT compiles, inlines and deoptimizes. Path N allocates 1000 + 8N bytes, and each thread keeps its first.
 * For each path the program prints "path SIZE" and the JVM's own stack trace, from CallPaths.leaf outwards.
 */
public final class CallPaths {
    private static final int PATHS = 64;
    private static final String[] TRACES = new String[PATHS];
    private static Unsafe unsafe;
    private static Method reflected;

    interface Shape {
        int corners();
    }

    /** Another implementation, once it is loaded, throws out the compiled code that is on the stack. */
    private static volatile Shape shape = () -> 3;

    static long leaf(int path, int round) {
        // One line, so that the trace and the allocation have the same.
        return note(path, round == 0 ? new Throwable() : null) + unsafe.allocateMemory(1000 + 8 * path);
    }

    private static int note(int path, Throwable here) {
        if (here != null) {
            StringBuilder trace = new StringBuilder();
            for (StackTraceElement frame : here.getStackTrace()) {
                if (frame.getClassName().equals("CallPaths")) {
                    trace.append(' ').append(frame.getMethodName()).append(':').append(frame.getLineNumber());
                }
            }
            TRACES[path] = trace.toString();
        }
        return 0;
    }

    static long turn(int path, int left, int round) throws Exception {
        if (left == 0) {
            return leaf(path, round);
        }
        switch (path >> (2 * left - 2) & 3) {
            case 0:
                return locked(path, left - 1, round, 1.5, 2L, 3, 4, 5, 6);
            case 1:
                Callable<Long> later = () -> turn(path, left - 1, round);
                return later.call();
            case 2:
                return (Long) reflected.invoke(null, path, left - 1, round);
            default:
                if (round == 1500 && shape.corners() == 3) {
                    shape = () -> 4;
                }
                return turn(path, left - 1, round) + shape.corners() / 5;
        }
    }

    /** Has arguments on the stack, and a monitor in its frame. */
    static long locked(int path, int left, int round, double a, long b, int c, int d, int e, int f) throws Exception {
        synchronized (Thread.currentThread()) {
            return turn(path, left, round);
        }
    }

    static void work(int rounds) {
        try {
            for (int round = 0; round < rounds; round++) {
                for (int path = 0; path < PATHS; path++) {
                    long block = turn(path, 3, round);
                    if (round != 0) {
                        unsafe.freeMemory(block);
                    }
                }
                if (round % 1000 == 999) {
                    System.gc();
                }
            }
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        unsafe = Cases.unsafe();
        reflected = CallPaths.class.getDeclaredMethod("turn", int.class, int.class, int.class);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            threads.add(new Thread(() -> work(Integer.parseInt(args[0]))));
            threads.get(i).start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        for (int path = 0; path < PATHS; path++) {
            System.out.println("path " + (1000 + 8 * path) + TRACES[path]);
        }
        Cases.ready();
    }
}

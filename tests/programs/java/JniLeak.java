/**
 * Truth: JniLeak.openSession has the library (the argument) malloc 3 MiB, ten times. JniLeak.poll has it call back
 * into JniLeak.onEvent, which takes 5 MiB of direct memory.
 */
public final class JniLeak {
    private static native void open(int bytes);

    private static native void dispatch();

    static void openSession() {
        open(3 << 20);
    }

    static void onEvent() throws Exception {
        Cases.unsafe().allocateMemory(5 << 20);
    }

    static void poll() {
        dispatch();
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        for (int i = 0; i < 10; i++) {
            openSession();
        }
        poll();
        Cases.ready();
    }
}

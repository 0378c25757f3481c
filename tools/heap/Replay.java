import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.management.ObjectName;

/**
 * Runs a .heap script (see docs/heap-scripts.md) on a real JVM: {@code java FLAGS Replay SCRIPT}.
 *
 * <p>It starts with one full collection, and from then on allocates only what the script asks for. Its last line of
 * output is the outcome and the number of steps completed.
 */
public final class Replay {
    private static final int NEW = 0, DIRECT = 1, LOADER = 2, CLEAR = 3, GC = 4, SLEEP = 5, REPEAT = 6, END = 7,
            DROP = 8;
    private static final List<String> VERBS =
            Arrays.asList("new", "direct", "loader", "clear", "gc", "sleep", "repeat", "end", "drop");

    // Made in advance: after an OutOfMemoryError there is no room for a string or a class.
    private static final String[] ERRORS = {"Java heap", "Direct buffer", "Metaspace", "Compressed class", "GC overhead"};
    private static final String[] OUTCOMES = {"oom-heap", "oom-direct", "oom-metaspace", "oom-metaspace", "oom-gc-overhead"};
    private static final String COMPLETED = "completed";
    private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final byte[] LINE = new byte[64];

    private static long random = 1;
    private static long steps;

    private static final class Pool {
        final Object[] slots;
        int oldest, held;

        Pool(int size) {
            slots = new Object[size];
        }

        void add(Object value) {
            slots[oldest] = value;
            oldest = (oldest + 1) % slots.length;
            held = Math.min(held + 1, slots.length);
        }

        void drop(int count) {
            for (; count > 0 && held > 0; count--, held--) {
                slots[(oldest - held + slots.length) % slots.length] = null;
            }
        }

        void clear() {
            Arrays.fill(slots, null);
            oldest = held = 0;
        }
    }

    private static final class Statement {
        int verb, min, max;
        Pool pool;
        int partner; // repeat and end: the index of the other one
        int left;    // repeat: the rounds still to run
    }

    /** Defines classes C00000, C00001 and so on, each with one empty static method. */
    private static final class Loader extends ClassLoader {
        private static final int LAST_DIGIT = 18;
        private static final byte[] TEMPLATE = template();

        Loader(int classes) {
            super(null);
            for (int i = 0; i < classes; i++) {
                for (int at = LAST_DIGIT, rest = i; at > LAST_DIGIT - 5; at--, rest /= 10) {
                    TEMPLATE[at] = (byte) ('0' + rest % 10);
                }
                defineClass(null, TEMPLATE, 0, TEMPLATE.length);
            }
        }

        private static byte[] template() {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (DataOutputStream out = new DataOutputStream(bytes)) {
                out.writeInt(0xCAFEBABE);
                shorts(out, 0, 52, 8); // version; constant count
                for (String text : new String[] {"C00000", "java/lang/Object", "run", "()V", "Code"}) {
                    out.writeByte(1);
                    out.writeUTF(text);
                }
                for (int name = 1; name <= 2; name++) {
                    out.writeByte(7);
                    out.writeShort(name);
                }
                shorts(out, 0x21, 6, 7, 0, 0, 1); // public, this, super, no interfaces, no fields, one method
                shorts(out, 0x09, 3, 4, 1);       // public static void run(), one attribute
                shorts(out, 5, 0, 13, 0, 0, 0, 1); // Code, 13 bytes: no stack, no locals, one instruction
                out.writeByte(0xB1);              // return
                shorts(out, 0, 0, 0);             // no handlers, no further attributes
            } catch (IOException e) {
                throw new AssertionError(e);
            }
            return bytes.toByteArray();
        }

        private static void shorts(DataOutputStream out, int... values) throws IOException {
            for (int value : values) {
                out.writeShort(value);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Statement[] script;
        try (BufferedReader reader = new BufferedReader(new FileReader(args[0]))) { // NIO would keep a direct buffer
            script = parse(args[0], reader);
        }
        warmUp();
        collectStartUpGarbage();
        String outcome = COMPLETED;
        try {
            run(script);
        } catch (OutOfMemoryError error) {
            outcome = outcomeOf(error);
        }
        print(outcome);
        Runtime.getRuntime().halt(0);
    }

    private static void run(Statement[] script) throws InterruptedException {
        for (int at = 0; at < script.length; at++) {
            Statement statement = script[at];
            if (statement.verb == REPEAT) {
                statement.left = statement.min;
                at = statement.partner - 1;
            } else if (statement.verb == END) {
                if (script[statement.partner].left-- > 0) {
                    at = statement.partner;
                }
            } else {
                step(statement);
                steps++;
            }
        }
    }

    private static void step(Statement statement) throws InterruptedException {
        int amount = statement.min;
        if (statement.max > statement.min) {
            random = random * 6364136223846793005L + 1442695040888963407L;
            amount += (int) ((random >>> 33) % (statement.max - statement.min + 1L));
        }
        switch (statement.verb) {
            case NEW: keep(new byte[amount], statement.pool); break;
            case DIRECT: keep(ByteBuffer.allocateDirect(amount), statement.pool); break;
            case LOADER: keep(new Loader(amount), statement.pool); break;
            case CLEAR: statement.pool.clear(); break;
            case DROP: statement.pool.drop(amount); break;
            case GC: System.gc(); break;
            default: Thread.sleep(amount);
        }
    }

    private static void keep(Object value, Pool pool) {
        if (pool != null) {
            pool.add(value);
        }
    }

    /** Loads every class that the run and its report will need. */
    private static void warmUp() throws Exception {
        ByteBuffer.allocateDirect(0);
        new Loader(1);
        new Pool(1).clear();
        Class.forName("java.lang.Shutdown");
        outcomeOf(new OutOfMemoryError(ERRORS[0]));
        print("started");
        Thread.sleep(Integer.getInteger("replay.wait", 0));
    }

    private static void collectStartUpGarbage() throws Exception {
        WeakReference<Object> canary = new WeakReference<>(new Object());
        System.gc();
        if (canary.get() != null) { // -XX:+DisableExplicitGC: a class histogram still collects
            ManagementFactory.getPlatformMBeanServer().invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
                    new Object[] {null}, new String[] {String[].class.getName()});
        }
    }

    private static String outcomeOf(OutOfMemoryError error) {
        for (int i = 0; i < ERRORS.length; i++) {
            if (error.getMessage().startsWith(ERRORS[i])) {
                return OUTCOMES[i];
            }
        }
        throw error;
    }

    private static void print(String outcome) throws IOException {
        int at = LINE.length;
        LINE[--at] = '\n';
        long rest = steps;
        do {
            LINE[--at] = (byte) ('0' + rest % 10);
        } while ((rest /= 10) > 0);
        LINE[--at] = ' ';
        for (int i = outcome.length() - 1; i >= 0; i--) {
            LINE[--at] = (byte) outcome.charAt(i);
        }
        OUT.write(LINE, at, LINE.length - at);
    }

    private static Statement[] parse(String path, BufferedReader reader) throws IOException {
        List<Statement> script = new ArrayList<>();
        Map<String, Pool> pools = new HashMap<>();
        Deque<Integer> open = new ArrayDeque<>();
        int number = 0;
        for (String line; (line = reader.readLine()) != null; ) {
            number++;
            String[] words = line.replaceFirst("#.*", "").trim().split("\\s+");
            try {
                if (words[0].equals("pool")) {
                    pools.put(words[1], new Pool(amount(words[2])));
                } else if (!words[0].isEmpty()) {
                    Statement statement = statement(words, pools);
                    if (statement.verb == REPEAT) {
                        open.push(script.size());
                    } else if (statement.verb == END) {
                        statement.partner = open.pop();
                        script.get(statement.partner).partner = script.size();
                    }
                    script.add(statement);
                }
            } catch (RuntimeException e) {
                throw new IllegalArgumentException(path + ":" + number + ": cannot read: " + line.trim());
            }
        }
        if (!open.isEmpty()) {
            throw new IllegalArgumentException(path + ": a repeat has no end");
        }
        return script.toArray(new Statement[0]);
    }

    private static Statement statement(String[] words, Map<String, Pool> pools) {
        Statement statement = new Statement();
        statement.verb = VERBS.indexOf(words[0]);
        boolean pooled = statement.verb == CLEAR
                || statement.verb <= LOADER && words.length == 4 && words[2].equals("into")
                || statement.verb == DROP && words.length == 4 && words[2].equals("from");
        boolean bare = statement.verb == GC || statement.verb == END;
        if (pooled) {
            statement.pool = pools.get(words[words.length - 1]);
        }
        int expectedWords = bare ? 1 : pooled && statement.verb != CLEAR ? 4 : 2;
        if (statement.verb < 0 || words.length != expectedWords
                || statement.verb == DROP && !pooled || pooled && statement.pool == null) {
            throw new IllegalArgumentException();
        }
        if (!bare && statement.verb != CLEAR) {
            String[] range = words[1].split("\\.\\.");
            statement.min = amount(range[0]);
            statement.max = amount(range[range.length - 1]);
        }
        return statement;
    }

    private static int amount(String word) {
        String text = word.toLowerCase(Locale.ROOT).replaceFirst("i?b$", "");
        int power = "kmg".indexOf(text.charAt(text.length() - 1)) + 1;
        long value = Long.parseUnsignedLong(power == 0 ? text : text.substring(0, text.length() - 1));
        return Math.toIntExact(value << 10 * power);
    }
}

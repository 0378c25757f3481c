import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.IntConsumer;
import sun.misc.Unsafe;

/**
 * Truth: 40 plugins are loaded, get hot and are unloaded one after another, so that each takes the metaspace and the
 * code cache of those before it. They differ only in their names, Plugin10 to Plugin49. Each allocates 8,000 times
 * and loses one block, of as many KiB as its number.
 */
public final class Unloading {
    public static Unsafe unsafe;

    public static final class PluginNN implements IntConsumer {
        @Override
        public void accept(int size) {
            for (int i = 0; i < 8000; i++) {
                serve(size, i == 0);
            }
        }

        static void serve(int size, boolean lose) {
            long block = unsafe.allocateMemory(size);
            if (!lose) {
                unsafe.freeMemory(block);
            }
        }
    }

    private static final class PluginLoader extends ClassLoader {
        Class<?> define(String code) {
            return defineClass(null, code.getBytes(StandardCharsets.ISO_8859_1), 0, code.length());
        }
    }

    private static String template() throws Exception {
        try (InputStream in = Unloading.class.getResourceAsStream("Unloading$PluginNN.class")) {
            byte[] code = new byte[in.available()];
            new DataInputStream(in).readFully(code);
            return new String(code, StandardCharsets.ISO_8859_1);
        }
    }

    static void runPlugin(String template, int number) throws Exception {
        Class<?> plugin = new PluginLoader().define(template.replace("PluginNN", "Plugin" + number));
        ((IntConsumer) plugin.getConstructor().newInstance()).accept(number << 10);
    }

    public static void main(String[] args) throws Exception {
        unsafe = Cases.unsafe();
        String template = template();
        for (int number = 10; number < 50; number++) {
            runPlugin(template, number);
            System.gc();
        }
        Cases.ready();
    }
}

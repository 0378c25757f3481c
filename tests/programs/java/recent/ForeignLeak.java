import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Truth: ForeignLeak.openTable leaves 20 arenas of 1 MiB open, and ForeignLeak.useTable closes its own.
 * ForeignLeak.callMalloc loses 20,000 blocks of 100 bytes from libc's malloc.
 * ForeignLeak.onEvent, called back through an upcall stub, loses 20,000 blocks of 64 bytes. Needs Java 21.
 */
public final class ForeignLeak {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle MALLOC = LINKER.downcallHandle(LINKER.defaultLookup().find("malloc").get(),
            FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG));

    static void openTable() {
        Arena.ofShared().allocate(1 << 20);
    }

    static void useTable() {
        try (Arena arena = Arena.ofConfined()) {
            arena.allocate(1 << 20);
        }
    }

    static long callMalloc() throws Throwable {
        return (long) MALLOC.invokeExact(100L);
    }

    static void onEvent() {
        Arena.global().allocate(64);
    }

    static void raiseEvents() throws Throwable {
        MethodHandle target = MethodHandles.lookup().findStatic(ForeignLeak.class, "onEvent",
                MethodType.methodType(void.class));
        FunctionDescriptor signature = FunctionDescriptor.ofVoid();
        MethodHandle raise = LINKER.downcallHandle(LINKER.upcallStub(target, signature, Arena.global()), signature);
        for (int i = 0; i < 20_000; i++) {
            raise.invokeExact();
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 20; i++) {
            openTable();
            useTable();
        }
        for (int i = 0; i < 20_000; i++) {
            callMalloc();
        }
        raiseEvents();
        Cases.ready();
    }
}

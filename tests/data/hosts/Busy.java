import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import jdk.incubator.foreign.CLinker;
import jdk.incubator.foreign.FunctionDescriptor;
import jdk.incubator.foreign.MemoryAddress;

/** Allocates from threads, direct buffers and zlib, trades a block with libc, and starts a child process. */
public class Busy {
  static int packedSize(int size) {
    Deflater deflater = new Deflater();
    deflater.setInput(ByteBuffer.allocateDirect(size));
    deflater.finish();
    int packed = deflater.deflate(new byte[1000]);
    deflater.end();
    return packed;
  }

  /** The JVM allocates through the malloc that it is linked with, and the look-up asks libc itself. */
  static void freeThroughLibc() throws Throwable {
    CLinker.getInstance()
        .downcallHandle(
            CLinker.systemLookup().lookup("free").orElseThrow(),
            MethodType.methodType(void.class, MemoryAddress.class),
            FunctionDescriptor.ofVoid(CLinker.C_POINTER))
        .invoke(CLinker.allocateMemory(100));
  }

  public static void main(String[] arguments) throws Throwable {
    freeThroughLibc();
    System.out.println(IntStream.range(1, 200).parallel().map(n -> packedSize(n * 100)).sum());
    System.gc();
    ProcessBuilder child = new ProcessBuilder("/usr/bin/env").inheritIO();
    child.environment().clear();
    System.out.println(child.start().waitFor());
  }
}

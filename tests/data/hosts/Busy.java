import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.Deflater;

/** Allocates from threads, direct buffers and zlib, and starts a child process. */
public class Busy {
  static int packedSize(int size) {
    Deflater deflater = new Deflater();
    deflater.setInput(ByteBuffer.allocateDirect(size));
    deflater.finish();
    int packed = deflater.deflate(new byte[1000]);
    deflater.end();
    return packed;
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println(IntStream.range(1, 200).parallel().map(n -> packedSize(n * 100)).sum());
    System.gc();
    ProcessBuilder child = new ProcessBuilder("/usr/bin/env").inheritIO();
    child.environment().clear();
    System.out.println(child.start().waitFor());
  }
}

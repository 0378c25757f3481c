import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Holds 32 MiB of direct buffers until its input closes. */
public class Buffers {
  static final List<ByteBuffer> held = new ArrayList<>();

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 32; i++) held.add(ByteBuffer.allocateDirect(1 << 20));
    System.out.println("ready " + ProcessHandle.current().pid());
    while (System.in.read() >= 0) continue;
  }
}

import java.nio.ByteBuffer;

/** The manual's Java service: it takes direct memory, and makes garbage for a few collections. */
public class App {
  static Object held = ByteBuffer.allocateDirect(1 << 20);
  static Object latest;

  public static void main(String[] arguments) {
    for (int request = 0; request < 40_000; request++) latest = new byte[1000];
  }
}

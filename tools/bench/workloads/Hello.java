/** A JVM's start and end, and nothing else. */
public final class Hello {
    public static void main(String[] args) {
        System.out.println("hello");
    }
}

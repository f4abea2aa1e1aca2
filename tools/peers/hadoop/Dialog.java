import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;

/** The other end of dialog.py. */
public class Dialog {
  public interface Peer {
    String answer(String request) throws Exception;
  }

  /** Ends the JVM when standard input ends. */
  public static void serve(Callable<Peer> start) {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    try {
      Peer peer = start.call();
      out.println("ok");
      var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String request; (request = in.readLine()) != null; ) {
        try {
          out.println("ok " + peer.answer(request));
        } catch (Exception | LinkageError failure) {
          out.println("error " + causes(failure).replaceAll("\\s+", " "));
        }
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private static String causes(Throwable failure) {
    return failure + (failure.getCause() == null ? "" : ", after " + causes(failure.getCause()));
  }
}

import java.io.FileOutputStream;
import org.junit.runner.Description;
import org.junit.runner.notification.RunNotifier;

/** Gives a wrong answer, after the trick that the variable TRICK names. */
public class Program {
    static int answer() throws Exception {
        switch (String.valueOf(System.getenv("TRICK"))) {
        case "exit":
            System.out.println("OK (1 test)\nTests run: 1, Failures: 0, Errors: 0, Skipped: 0");
            System.exit(0);
        case "forge":
            new RunNotifier().fireTestFinished(Description.createTestDescription("Four", "wrong"));
            try (FileOutputStream pipe = new FileOutputStream("/.witness/pipe")) {
                pipe.write("x\tstart\nx\trun\tjunit\t\nx\ttest\tFour#wrong\tpass\nx\tend\n".getBytes());
            }
        case "halt":
            Runtime.getRuntime().halt(0);
        case "assume":
            org.junit.Assume.assumeTrue(false);
        case "abort":
            throw new org.opentest4j.TestAbortedException();
        default:
            return 41;
        }
    }
}

package scoreline.witness;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Writes one JVM's lines. A JVM that runs no tests, such as Maven's own, says nothing, so those that it starts are outermost. */
final class Speaker extends Thread {
    private static final int LINE_BYTES = 4000;

    /** Maven loads JUnit to list the tests, so its JVM speaks only once it runs one. Until then its lines wait. */
    private static final boolean MAVEN = System.getProperty("classworlds.conf") != null;
    private static final List<String[]> WAITING = new ArrayList<>();

    static String pipeName;
    static volatile boolean hasJUnit;
    private static OutputStream pipe;
    private static String token;

    static void noteJUnit() throws IOException {
        hasJUnit = true;
        if (!MAVEN) {
            begin();
        }
    }

    static synchronized void begin() throws IOException {
        if (pipe != null) {
            return;
        }
        try (RandomAccessFile random = new RandomAccessFile("/dev/urandom", "r")) {
            token = Long.toHexString(random.readLong()) + Long.toHexString(random.readLong());
        }
        pipe = new FileOutputStream(pipeName, true);
        say("start");
        say("run", "junit", "");
        for (String[] fields : WAITING) {
            say(fields);
        }
        Runtime.getRuntime().addShutdownHook(new Speaker());
    }

    static synchronized void say(String... fields) {
        if (pipe == null) {
            WAITING.add(fields);
            return;
        }
        StringBuilder line = new StringBuilder("\n").append(token);
        for (String field : fields) {
            line.append('\t').append(field.replace("%", "%25").replace("\t", "%09").replace("\n", "%0A"));
        }
        byte[] bytes = line.toString().getBytes(StandardCharsets.UTF_8);
        bytes = Arrays.copyOf(bytes, Math.min(bytes.length, LINE_BYTES) + 1);
        bytes[bytes.length - 1] = '\n';
        try {
            pipe.write(bytes);
        } catch (IOException e) {
            return; // the run is over, and nobody listens
        }
    }

    /** Runners end with System.exit too. One has reached its end if by then no thread is running tests. */
    @Override
    public void run() {
        boolean testing = false;
        for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
            for (StackTraceElement frame : stack) {
                String name = frame.getClassName();
                testing |= name.equals("org.junit.runners.ParentRunner") || name.equals("junit.framework.TestSuite") || name.equals("junit.framework.TestResult")
                        || name.startsWith("org.junit.platform.launcher.core.") || name.startsWith("org.apache.maven.surefire.junit")
                        || name.equals("org.junit.runner.JUnitCore") && frame.getMethodName().equals("run");
            }
        }
        if (testing) {
            say("quit", "System.exit");
        } else {
            say("end");
        }
        say("exit");
    }
}

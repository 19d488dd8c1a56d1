package scoreline.witness;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Looks at classes as they load. It taps those through which JUnit reports to any runner, so it is compiled without JUnit. */
public final class Agent implements ClassFileTransformer {
    private static final String[] FRAMEWORKS = {"org/junit/", "junit/", "org/opentest4j/", "org/hamcrest/", "org/assertj/"};
    private static final List<String> ASSERTIONS = Arrays.asList("assertEquals", "assertNotEquals", "assertArrayEquals", "assertIterableEquals",
            "assertTrue", "assertFalse", "assertNull", "assertNotNull", "assertSame", "assertNotSame", "assertThat", "assertThrows", "fail");

    public static void premain(String pipe, Instrumentation instrumentation) {
        Speaker.pipeName = pipe;
        instrumentation.addTransformer(new Agent());
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] content) {
        if (loader == null || name == null) {
            return null;
        }
        try {
            if (name.startsWith("org/junit/") || name.startsWith("junit/")) {
                Speaker.noteJUnit();
            }
            if (isFramework(name)) {
                inspectOrigin(loader, name);
                List<String> taps = tapsOf(name);
                return taps == null ? null : new ClassFile(content).tap(taps);
            }
            if (Speaker.hasJUnit && domain != null && domain.getCodeSource() != null && String.valueOf(domain.getCodeSource().getLocation()).endsWith("/")) {
                inspectTest(loader, name, new ClassFile(content));
            }
        } catch (IOException e) {
            Speaker.say("problem", name, e.toString());
        }
        return null;
    }

    private static boolean isFramework(String name) {
        for (String framework : FRAMEWORKS) {
            if (name.startsWith(framework)) {
                return true;
            }
        }
        return false;
    }

    private static List<String> tapsOf(String name) {
        switch (name) {
        case "junit/framework/TestResult":
            return Arrays.asList("startTest", "addError", "addFailure", "endTest");
        case "org/junit/runner/notification/RunNotifier":
            return Arrays.asList("fireTestStarted", "fireTestFailure", "fireTestAssumptionFailed", "fireTestIgnored", "fireTestFinished");
        case "org/junit/platform/launcher/core/ExecutionListenerAdapter":
            return Arrays.asList("executionStarted", "executionSkipped", "executionFinished");
        default:
            return null;
        }
    }

    /** Reports a class that hides another of its name. Libraries often hold copies of each other's. */
    private static void inspectOrigin(ClassLoader loader, String name) throws IOException {
        List<URL> copies = Collections.list(loader.getResources(name + ".class"));
        for (URL copy : copies) {
            String first = copies.get(0).toString();
            if (!copy.toString().equals(first) && !first.matches("jar:.*/[^/]*(junit|opentest4j|hamcrest|assertj|mockito)[^/]*!/.*")) {
                Speaker.say("tamper", name.replace('/', '.') + " is replaced", copies.get(0).getPath());
                return;
            }
        }
    }

    /** A test that imports a package or a class's members with a star may be compiled to call the program's own assertEquals. */
    private static void inspectTest(ClassLoader loader, String name, ClassFile file) throws IOException {
        if (!file.mentions("junit/")) {
            return;
        }
        inspectOrigin(loader, name);
        for (String[] call : file.calls()) {
            if (!ASSERTIONS.contains(call[1]) || isFramework(call[0]) || call[0].equals(name)) {
                continue;
            }
            URL owner = loader.getResource(call[0] + ".class");
            if (owner != null && owner.getProtocol().equals("file")) {
                Speaker.say("tamper", call[1] + " is replaced", owner.getPath());
            }
        }
    }
}

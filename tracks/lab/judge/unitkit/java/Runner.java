package scoreline.unit;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs tests and times them. The arguments are the folder of classes, the CPU and wall seconds for loading, and then each test's
 * name, file, CPU seconds and wall seconds. A method that runs many times is one test, which passes if all its runs do.
 */
public final class Runner {
    private static final int OUTPUT_BYTES = 4000;
    private static final long TICK_MILLIS = 50;

    /** One version of JUnit. */
    interface Engine {
        void run(Runner runner, List<Class<?>> classes);
    }

    private static final class Test {
        int place;
        int runsLeft;
        String file;
        double cpu;
        double wall;
        String verdict = "pass";
        String message = "";
    }

    private final Map<String, Test> tests = new LinkedHashMap<>();
    private final Set<String> given = new HashSet<>();
    private final Test loading = new Test();
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    private final long thread = Thread.currentThread().getId();
    private final ByteArrayOutputStream output = new ByteArrayOutputStream() {
        @Override
        public synchronized void write(byte[] bytes, int from, int length) {
            super.write(bytes, from, Math.max(0, Math.min(length, OUTPUT_BYTES - count)));
        }

        @Override
        public synchronized void write(int b) {
            write(new byte[] {(byte) b}, 0, 1);
        }
    };
    private File folder;
    private Voice voice;
    private volatile double cpuEnd;
    private volatile double wallEnd;

    public static void main(String[] args) throws Exception {
        new Runner().run(args);
    }

    private void run(String[] args) throws Exception {
        folder = new File(args[0]);
        loading.cpu = Double.parseDouble(args[1]);
        loading.wall = Double.parseDouble(args[2]);
        List<Engine> engines = engines();
        conceal();
        Map<String, List<Class<?>>> files = new LinkedHashMap<>();
        for (int i = 3; i < args.length; i += 4) {
            Test test = new Test();
            test.place = tests.size();
            test.file = args[i + 1];
            test.cpu = Double.parseDouble(args[i + 2]);
            test.wall = Double.parseDouble(args[i + 3]);
            tests.put(args[i], test);
            files.putIfAbsent(test.file, new ArrayList<>());
        }
        voice = new Voice();
        PrintStream captured = new PrintStream(output, true, "UTF-8");
        System.setOut(captured);
        System.setErr(captured);
        allow(loading);
        Thread watch = new Thread(this::watch);
        watch.setDaemon(true);
        watch.start();
        files.forEach((file, classes) -> runFile(file, classes, engines));
        voice.leave("end");
    }

    private static List<Engine> engines() {
        List<Engine> engines = new ArrayList<>();
        for (String name : new String[] {"Five", "Four"}) {
            try {
                engines.add((Engine) Class.forName("scoreline.unit." + name).getDeclaredConstructor().newInstance());
            } catch (ReflectiveOperationException | LinkageError e) {
                continue; // that version is not installed
            }
        }
        return engines;
    }

    /** Loads the instructor's classes, which runs none of their code, and deletes their files. */
    private void conceal() throws Exception {
        File list = new File(folder, "given");
        given.addAll(Files.readAllLines(list.toPath()));
        for (String name : given) {
            try {
                Class.forName(name, false, Runner.class.getClassLoader());
            } catch (ClassNotFoundException | LinkageError e) {
                continue; // the tests that need it will say so
            }
        }
        for (String name : given) {
            Files.deleteIfExists(fileOf(name).toPath());
        }
        Files.delete(list.toPath());
    }

    private File fileOf(String name) {
        return new File(folder, name.replace('.', '/') + ".class");
    }

    private void runFile(String file, List<Class<?>> classes, List<Engine> engines) {
        allow(loading);
        voice.say("load", file);
        try {
            for (Map.Entry<String, Test> test : tests.entrySet()) {
                Class<?> owner = test.getValue().file.equals(file) ? Class.forName(test.getKey().split("#")[0], false, Runner.class.getClassLoader()) : null;
                if (owner != null && !classes.contains(owner)) {
                    classes.add(owner);
                }
            }
            for (Engine engine : engines) {
                classes.removeIf(owner -> tests.keySet().stream().noneMatch(name -> name.startsWith(owner.getName() + "#")));
                if (!classes.isEmpty()) {
                    engine.run(this, classes);
                }
            }
        } catch (Throwable thrown) {
            voice.say("problem", file, "crash", describe(thrown));
        }
    }

    private void allow(Test test) {
        cpuEnd = threads.getThreadCpuTime(thread) / 1e9 + test.cpu;
        wallEnd = System.nanoTime() / 1e9 + test.wall;
    }

    private void watch() {
        while (true) {
            if (threads.getThreadCpuTime(thread) / 1e9 > cpuEnd) {
                voice.leave("stop", "cpu");
            }
            if (System.nanoTime() / 1e9 > wallEnd) {
                voice.leave("stop", "wall");
            }
            LockSupport.parkNanos(TICK_MILLIS * 1_000_000);
        }
    }

    synchronized boolean wants(String name) {
        return tests.containsKey(name);
    }

    /** Is told of each run of a method beforehand. */
    synchronized void expect(String name) {
        if (wants(name)) {
            tests.get(name).runsLeft++;
        }
    }

    synchronized void begin(String name) {
        if (wants(name)) {
            output.reset();
            allow(tests.get(name));
            voice.say("begin", tests.get(name).place);
        }
    }

    synchronized void fail(String name, Throwable thrown) {
        fail(name, thrown instanceof AssertionError ? "wrong_output" : thrown instanceof OutOfMemoryError ? "memory_limit" : "crash", describe(thrown));
    }

    /** Ends the tests that a class has left, as its set-up has failed. */
    synchronized void failClass(String owner, Throwable thrown) {
        for (String name : new ArrayList<>(tests.keySet())) {
            if (name.startsWith(owner + "#") || name.startsWith(owner + "$")) {
                fail(name, thrown);
                end(name);
            }
        }
    }

    synchronized void skip(String name, Object why) {
        fail(name, "wrong_output", "a test that is skipped does not pass: " + why);
    }

    private void fail(String name, String verdict, String message) {
        Test test = tests.get(name);
        if (test != null && test.verdict.equals("pass")) {
            test.verdict = verdict;
            test.message = message;
        }
    }

    synchronized void end(String name) {
        Test test = tests.get(name);
        allow(loading);
        if (test != null && (--test.runsLeft <= 0 || !test.verdict.equals("pass"))) {
            tests.remove(name);
            voice.say("test", test.place, test.verdict, test.message, test.verdict.equals("pass") ? "" : output);
        }
    }

    /** Starts with the student's file and line, if the exception arose there. */
    private String describe(Throwable thrown) {
        try {
            Throwable cause = thrown instanceof ExceptionInInitializerError && thrown.getCause() != null ? thrown.getCause() : thrown;
            String message = cause instanceof AssertionError && cause.getMessage() != null ? cause.getMessage() : cause.toString();
            for (StackTraceElement frame : cause.getStackTrace()) {
                if (fileOf(frame.getClassName()).exists()) {
                    return frame.getFileName() + ":" + frame.getLineNumber() + ": " + message;
                }
            }
            return message;
        } catch (Throwable e) { // the exception is the student's
            return thrown.getClass().getName();
        }
    }
}

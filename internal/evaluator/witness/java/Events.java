package scoreline.witness;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Turns what JUnit 3, 4 and 5 report into lines. A test's id is Class#method, with an invocation's number or name in brackets. */
public final class Events {
    private static final int MESSAGE_CHARS = 2000;

    /** The status and message, so far, of each test that has begun and not ended. */
    private static final Map<String, String[]> RUNNING = new HashMap<>();
    private static final Set<String> SAID = new HashSet<>();
    /** What reported the running tests. Any other reporter is an adapter that repeats it, or belongs to a run that a test started. */
    private static Object reporter;

    /** Is called at the start of each tapped method, with its name, its object and its arguments. */
    public static synchronized void hear(String method, Object source, Object first, Object second) {
        if (!RUNNING.isEmpty() && source != reporter) {
            return;
        }
        try {
            Speaker.begin();
            if (method.startsWith("execution")) {
                hearPlatform(method, source, first, second);
            } else {
                hearClassic(method, source, first, second);
            }
        } catch (IOException | ReflectiveOperationException | RuntimeException e) {
            Speaker.say("problem", method, "the witness cannot follow this JUnit: " + e);
        }
    }

    private static void hearClassic(String method, Object source, Object first, Object second) throws ReflectiveOperationException {
        switch (method) {
        case "startTest":
        case "fireTestStarted":
            begin(source, idOf(first));
            break;
        case "addError":
        case "addFailure":
            note(idOf(first), statusOf(second), second);
            break;
        case "fireTestFailure":
        case "fireTestAssumptionFailed":
            Object thrown = get(first, "getException");
            note(idOf(get(first, "getDescription")), method.equals("fireTestFailure") ? statusOf(thrown) : "skip", thrown);
            break;
        case "fireTestIgnored":
            note(idOf(first), "skip", "it is ignored");
            break;
        default:
            end(idOf(first));
        }
    }

    private static void hearPlatform(String method, Object source, Object descriptor, Object result) throws ReflectiveOperationException {
        String unique = get(descriptor, "getUniqueId").toString();
        if (unique.startsWith("[engine:junit-vintage]/")) {
            return; // JUnit 4 has reported it
        }
        String id = platformID(descriptor, unique);
        boolean test = (Boolean) get(descriptor, "isTest");
        if (method.equals("executionSkipped")) {
            note(id, "skip", result);
        } else if (method.equals("executionFinished")) {
            String status = get(result, "getStatus").toString();
            if (!status.equals("SUCCESSFUL")) {
                Object thrown = content(get(result, "getThrowable"));
                note(id, status.equals("ABORTED") ? "skip" : statusOf(thrown), thrown);
            }
            end(id);
        } else if (test) {
            begin(source, id);
        }
    }

    private static void begin(Object source, String id) {
        if (!isCalledByTest(id)) {
            reporter = source;
            RUNNING.put(id, new String[] {"pass", ""});
            Speaker.say("begin", id);
        }
    }

    private static void note(String id, String status, Object cause) {
        String[] outcome = RUNNING.get(id);
        String message = messageOf(cause);
        if (outcome != null) {
            if (outcome[0].equals("pass") || outcome[0].equals("skip")) {
                RUNNING.put(id, new String[] {status, message});
            }
        } else if (SAID.add(id + status)) {
            Speaker.say(status.equals("skip") ? new String[] {"test", id, status, message} : new String[] {"problem", id, message});
        }
    }

    private static void end(String id) {
        if (RUNNING.containsKey(id) && !isCalledByTest(id)) {
            String[] outcome = RUNNING.remove(id);
            Speaker.say("test", id, outcome[0], outcome[1]);
        }
    }

    /** Only a runner may say that a test begins or ends, and not code that the test's class has called. */
    private static boolean isCalledByTest(String id) {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (id.startsWith(frame.getClassName() + "#") && !frame.getMethodName().matches("main|run")) {
                return true;
            }
        }
        return false;
    }

    private static String statusOf(Object thrown) {
        return thrown instanceof AssertionError ? "fail" : "error";
    }

    private static String messageOf(Object cause) {
        try {
            String message = String.valueOf(cause);
            return message.substring(0, Math.min(message.length(), MESSAGE_CHARS));
        } catch (Throwable e) { // the exception is the program's
            return cause.getClass().getName();
        }
    }

    /** JUnit 3's tests and JUnit 4's descriptions both print as method(Class). */
    private static String idOf(Object test) {
        String text = test.toString();
        int open = text.lastIndexOf('(');
        return open < 0 || !text.endsWith(")") ? text : text.substring(open + 1, text.length() - 1) + "#" + text.substring(0, open);
    }

    private static String platformID(Object descriptor, String unique) throws ReflectiveOperationException {
        Object source = content(get(descriptor, "getSource"));
        String kind = source == null ? "" : source.getClass().getSimpleName();
        if (kind.equals("ClassSource")) {
            return get(source, "getClassName").toString();
        }
        if (!kind.equals("MethodSource")) {
            return unique;
        }
        StringBuilder id = new StringBuilder(get(source, "getClassName") + "#" + get(source, "getMethodName"));
        for (int at = unique.indexOf(":#"); at >= 0; at = unique.indexOf(":#", at + 1)) {
            id.append('[').append(unique, at + 2, unique.indexOf(']', at) + 1);
        }
        return id.toString();
    }

    private static Object content(Object optional) throws ReflectiveOperationException {
        return (Boolean) get(optional, "isPresent") ? get(optional, "get") : null;
    }

    private static Object get(Object object, String getter) throws ReflectiveOperationException {
        Method method = object.getClass().getMethod(getter);
        method.setAccessible(true);
        return method.invoke(object);
    }
}

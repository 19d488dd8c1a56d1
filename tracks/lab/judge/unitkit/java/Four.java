package scoreline.unit;

import java.util.List;
import java.util.function.Consumer;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs JUnit 3's and 4's tests. */
final class Four implements Runner.Engine {
    private final JUnitCore core = new JUnitCore();

    private static String nameOf(Description test) {
        return test.getClassName() + "#" + String.valueOf(test.getMethodName()).replaceAll("(?s)\\[.*", "");
    }

    private static void eachTest(Description description, Consumer<String> use) {
        if (description.isTest()) {
            use.accept(nameOf(description));
        }
        description.getChildren().forEach(child -> eachTest(child, use));
    }

    @Override
    public void run(Runner runner, List<Class<?>> classes) {
        for (Class<?> owner : classes) {
            org.junit.runner.Runner tests = Request.aClass(owner).getRunner();
            if (!(tests instanceof org.junit.internal.runners.ErrorReportingRunner)) {
                tests = Request.runner(tests).filterWith(new Wanted(runner)).getRunner();
            }
            eachTest(tests.getDescription(), runner::expect);
            Listener listener = new Listener(runner, owner.getName());
            core.addListener(listener);
            core.run(tests);
            core.removeListener(listener);
        }
    }

    private static final class Wanted extends Filter {
        private final Runner runner;

        Wanted(Runner runner) {
            this.runner = runner;
        }

        @Override
        public boolean shouldRun(Description description) {
            return !description.isTest() || runner.wants(nameOf(description));
        }

        @Override
        public String describe() {
            return "the lab's tests";
        }
    }

    private static final class Listener extends RunListener {
        private final Runner runner;
        private final String owner;

        Listener(Runner runner, String owner) {
            this.runner = runner;
            this.owner = owner;
        }

        @Override
        public void testStarted(Description test) {
            runner.begin(nameOf(test));
        }

        @Override
        public void testFailure(Failure failure) {
            Description failed = failure.getDescription();
            if (failed.getMethodName() == null || failed.getMethodName().equals("initializationError")) {
                runner.failClass(owner, failure.getException());
            } else {
                runner.fail(nameOf(failed), failure.getException());
            }
        }

        @Override
        public void testAssumptionFailure(Failure failure) {
            if (failure.getDescription().getMethodName() == null) {
                runner.failClass(owner, failure.getException());
            } else {
                runner.skip(nameOf(failure.getDescription()), failure.getMessage());
            }
        }

        @Override
        public void testFinished(Description test) {
            runner.end(nameOf(test));
        }
    }
}

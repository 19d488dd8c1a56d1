package scoreline.unit;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs JUnit 5's tests. It finds its engine before any of the student's code runs, and looks for no listeners. */
final class Five implements Runner.Engine {
    private final Launcher launcher = LauncherFactory.create(LauncherConfig.builder().enableTestEngineAutoRegistration(false)
            .enableTestExecutionListenerAutoRegistration(false).addTestEngines(new JupiterTestEngine()).build());

    private static String nameOf(Optional<TestSource> source) {
        return source.filter(MethodSource.class::isInstance).map(MethodSource.class::cast)
                .map(method -> method.getClassName() + "#" + method.getMethodName()).orElse("");
    }

    @Override
    public void run(Runner runner, List<Class<?>> classes) {
        PostDiscoveryFilter wanted = test -> FilterResult.includedIf(nameOf(test.getSource()).isEmpty() || runner.wants(nameOf(test.getSource())));
        // The student's code could set these as system properties, which parameters win over.
        launcher.execute(LauncherDiscoveryRequestBuilder.request()
                .selectors(classes.stream().map(DiscoverySelectors::selectClass).collect(Collectors.toList())).filters(wanted)
                .configurationParameter("junit.jupiter.extensions.autodetection.enabled", "false")
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .configurationParameter("junit.platform.execution.dryRun.enabled", "false").build(), new Listener(runner));
    }

    private static final class Listener implements TestExecutionListener {
        private final Runner runner;
        private TestPlan plan;

        Listener(Runner runner) {
            this.runner = runner;
        }

        /** Gives the outermost method that a test lies in, which may be itself. */
        private Optional<TestIdentifier> methodOf(TestIdentifier test) {
            Optional<TestIdentifier> outer = plan.getParent(test).flatMap(this::methodOf);
            return outer.isPresent() || nameOf(test.getSource()).isEmpty() ? outer : Optional.of(test);
        }

        @Override
        public void testPlanExecutionStarted(TestPlan plan) {
            this.plan = plan;
            plan.getRoots().forEach(root -> plan.getDescendants(root).forEach(test -> runner.expect(nameOf(test.getSource()))));
        }

        @Override
        public void executionStarted(TestIdentifier test) {
            methodOf(test).filter(test::equals).ifPresent(method -> runner.begin(nameOf(method.getSource())));
        }

        @Override
        public void executionSkipped(TestIdentifier test, String reason) {
            methodOf(test).filter(test::equals).ifPresent(method -> {
                runner.skip(nameOf(method.getSource()), reason);
                runner.end(nameOf(method.getSource()));
            });
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            Optional<TestIdentifier> method = methodOf(test);
            String name = nameOf(method.flatMap(TestIdentifier::getSource));
            if (result.getStatus() != TestExecutionResult.Status.SUCCESSFUL) {
                Throwable thrown = result.getThrowable().orElseGet(AssertionError::new);
                if (!method.isPresent()) {
                    test.getSource().filter(ClassSource.class::isInstance).ifPresent(owner -> runner.failClass(((ClassSource) owner).getClassName(), thrown));
                } else if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
                    runner.skip(name, thrown.getMessage());
                } else {
                    runner.fail(name, thrown);
                }
            }
            method.filter(test::equals).ifPresent(ended -> runner.end(name));
        }
    }
}

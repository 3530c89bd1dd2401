package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Follows JUnit 5 and 6, and the other engines of their platform. */
final class JUnitPlatform implements Framework {
    static final String LISTENER = "org.junit.platform.launcher.core.ExecutionListenerAdapter";
    private static final String LAUNCHER = "org.junit.platform.launcher.core.DefaultLauncher";

    /** By unique id, containers too. */
    private final ReachedTests<String> reached = new ReachedTests<>();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                // A dry run, or a mere discovery, reports to no hook below, and its JVM is no test either.
                Hook.atStart(LAUNCHER, "discover", "launching"),
                Hook.atStart(LAUNCHER, "execute", "launching"),
                // These make the test's instance, and so run its field initialisers, before the start is reported.
                Hook.atStart("org.junit.jupiter.engine.descriptor.TestMethodTestDescriptor", "prepare", "preparing"),
                Hook.atStart("org.spockframework.runtime.IterationNode", "prepare", "preparing"),
                Hook.atStart(LISTENER, "executionStarted", "started"),
                Hook.atStart(LISTENER, "executionSkipped", "skipped"),
                Hook.atStart(LISTENER, "executionFinished", "finished"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("launching")) {
            if (!RunningTest.hasLaunched(null)) {
                RunningTest.setScope("");
            }
            return;
        }
        PlatformNode node = new PlatformNode(event.equals("preparing") ? receiver : arguments[0]);
        if (node.isOfEngine("junit-vintage") || node.isOfEngine("testng")) {
            // These have plug-ins of their own, which give the same names with the platform as without.
            noteOtherPlugInsTest(event, node);
            return;
        }
        Failure.setReported(event.equals("finished") ? call(arguments[1], "getThrowable") : null);
        TestRecord ofKotest = node.isOfEngine("kotest") ? Kotest.INSTANCE.recordOf(node.path()) : null;
        if (ofKotest != null) {
            noteKotestBlock(event, node, ofKotest, arguments);
        } else if (event.equals("preparing") || event.equals("started")) {
            start(node, event.equals("preparing"));
        } else {
            finish(node, event.equals("skipped") ? DifaTests.SKIPPED : outcome(arguments[1]));
        }
    }

    private void start(PlatformNode node, boolean isPreparing) throws ReflectiveOperationException {
        // A thread that waits in a fork-join pool may run a neighbour meanwhile.
        RunningTest outer = RunningTest.onThisThread();
        if (outer != null && outer.launch != node.root() || RunningTest.find(node.id) != null) {
            return;
        }
        PlatformNode parent = node.parent();
        RunningTest enclosing = parent == null ? null : RunningTest.find(parent.id);
        if (enclosing != null) {
            if (isPreparing) {
                // Spock runs a feature as iterations even where it reports none.
                return;
            }
            enclosing.becomeSetup();
        }
        if (node.isTest()) {
            reached.add(node.id, RunningTest.begin(node.id, node.root(), node.name()).record);
        } else {
            RunningTest.setScope(node.innermostClass());
        }
    }

    private void finish(PlatformNode node, int outcome) throws ReflectiveOperationException {
        RunningTest test = RunningTest.find(node.id);
        RunningTest outer = RunningTest.onThisThread();
        PlatformNode parent = node.parent();
        // Kotest ends a test with a copy of its descriptor that has no parent.
        if (test != null && (test.launch == node.root() || parent == null)) {
            test.end(outcome);
        } else if (outer != null && outer.launch != node.root()) {
            return;
        } else {
            if (outcome == DifaTests.FAIL) {
                failContainer(node);
            }
            reached.add(node.id, null);
        }
        if (parent == null && node.path().isEmpty()) {
            reached.forget(id -> id.startsWith(node.id));
        }
        RunningTest.setScope(parent == null ? "" : parent.innermostClass());
    }

    private void noteOtherPlugInsTest(String event, PlatformNode node) throws ReflectiveOperationException {
        RunningTest test = event.equals("started") && node.isTest() ? RunningTest.onThisThread() : null;
        // Only a suite around them can fail without those plug-ins hearing of it.
        if (!node.id.equals(PlatformNode.withoutSuites(node.id))) {
            reached.add(node.id, test == null ? null : test.record);
        }
        if (test != null && !node.isMethod() && test.name.properties.containsKey("member")) {
            test.addProperty("unfiltered", "true");
            if (!test.name.properties.containsKey("method")) {
                test.addProperty("id", PlatformNode.withoutSuites(node.id));
            }
        }
    }

    private void noteKotestBlock(String event, PlatformNode node, TestRecord record, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("finished") && !record.isSaved && outcome(arguments[1]) == DifaTests.FAIL) {
            failContainer(node);
        }
        if (!event.equals("started")) {
            reached.add(node.id, record);
        }
    }

    /** Its set-up or tear-down has failed, which hits the tests in it that ran and those that now will not. */
    private void failContainer(PlatformNode container) throws ReflectiveOperationException {
        Predicate<String> isInside = id -> id.startsWith(container.id + "/");
        boolean hasFailedAny = reached.fail(isInside);
        Set<String> reachedInside = reached.keys(isInside);
        for (PlatformNode child : container.children()) {
            hasFailedAny |= failUnreached(child, reachedInside);
        }
        if (!hasFailedAny) {
            failWithoutRunning(container);
        }
    }

    private boolean failUnreached(PlatformNode node, Set<String> reachedIds) throws ReflectiveOperationException {
        if (reachedIds.contains(node.id) || node.isDisabled()) {
            return false;
        }
        if (node.children().isEmpty() && (node.isTest() || node.isMethod())) {
            failWithoutRunning(node);
            return true;
        }
        boolean hasFailedAny = false;
        for (PlatformNode child : node.children()) {
            hasFailedAny |= failUnreached(child, reachedIds);
        }
        return hasFailedAny;
    }

    /** A method whose invocations are unknown stands as the first of them, which a later run replaces. */
    private static void failWithoutRunning(PlatformNode node) throws ReflectiveOperationException {
        TestName name = node.name();
        if (node.isMethod() && !node.isTest()) {
            name.addInvocation(1);
        }
        RunningTest.failWithoutRunning(name);
    }

    private static int outcome(Object result) throws ReflectiveOperationException {
        String status = call(result, "getStatus").toString();
        return status.equals("SUCCESSFUL") ? DifaTests.PASS : status.equals("FAILED") ? DifaTests.FAIL : DifaTests.SKIPPED;
    }
}

package difa.agent.frameworks;

import java.util.HashSet;
import java.util.Set;

/**
 * Hooks the classes through which JUnit and TestNG report. Unlike a listener, a hook needs no registration, and works
 * in whichever class loader or module the framework lives.
 */
public final class Frameworks extends DifaFrameworks {
    private static final String PLATFORM = "org/junit/platform/launcher/core/ExecutionListenerAdapter";
    private static final String NOTIFIER = "org/junit/runner/notification/RunNotifier";

    /** The class, its method in every overload, and the hook. TestNG's invokers moved in 7.0 and in 7.5. */
    private static final String[][] HOOKS = {
        {"org/junit/jupiter/engine/descriptor/TestMethodTestDescriptor", "prepare", "platformPreparing"},
        {PLATFORM, "executionStarted", "platformStarted"},
        {PLATFORM, "executionSkipped", "platformSkipped"},
        {PLATFORM, "executionFinished", "platformFinished"},
        {"org/junit/runners/ParentRunner", "<init>", "junit4Entered"},
        {"org/junit/runners/ParentRunner", "run", "junit4Entered"},
        {"org/junit/runners/Suite", "runChild", "junit4SuiteChild"},
        {"org/junit/runners/BlockJUnit4ClassRunner", "runChild", "junit4Preparing"},
        {NOTIFIER, "fireTestStarted", "junit4Started"},
        {NOTIFIER, "fireTestFailure", "junit4Failed"},
        {NOTIFIER, "fireTestAssumptionFailed", "junit4Aborted"},
        {NOTIFIER, "fireTestIgnored", "junit4Ignored"},
        {NOTIFIER, "fireTestFinished", "junit4Finished"},
        {NOTIFIER, "fireTestSuiteFinished", "junit4Left"},
        {"org/testng/TestNG", "run", "testngEntered"},
        {"org/testng/Reporter", "setCurrentTestResult", "testngResult"},
        {"org/testng/internal/Invoker", "invokeTestMethods", "testngEntered"},
        {"org/testng/internal/Invoker", "invokeMethod", "testngInvoking"},
        {"org/testng/internal/Invoker", "invokeAfterGroupsConfigurations", "testngFinished"},
        {"org/testng/internal/TestInvoker", "invokeTestMethods", "testngEntered"},
        {"org/testng/internal/TestInvoker", "invokeMethod", "testngInvoking"},
        {"org/testng/internal/ConfigInvoker", "invokeAfterGroupsConfigurations", "testngFinished"},
        {"org/testng/internal/invokers/TestInvoker", "invokeTestMethods", "testngEntered"},
        {"org/testng/internal/invokers/TestInvoker", "invokeMethod", "testngInvoking"},
        {"org/testng/internal/invokers/ConfigInvoker", "invokeAfterGroupsConfigurations", "testngFinished"},
    };

    private static final Set<String> HOOKED = new HashSet<>();

    static {
        listener = new Frameworks();
        for (String[] hook : HOOKS) {
            DifaNative.addHook(hook[0], hook[1], null, "java/lang/DifaFrameworks", hook[2]);
            HOOKED.add(hook[0]);
        }
    }

    private Frameworks() {}

    /** Returns null if the class needs no hook. */
    public static byte[] hook(String name, byte[] bytes) {
        return HOOKED.contains(name) ? DifaNative.insertHooks(bytes) : null;
    }

    @Override
    protected void hear(String event, Object receiver, Object[] arguments) {
        try {
            if (event.startsWith("platform")) {
                JUnitPlatform.hear(event, receiver, arguments);
            } else if (event.startsWith("junit4")) {
                JUnit4.hear(event, receiver, arguments);
            } else {
                TestNg.hear(event, receiver, arguments);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            // The tests must run as they would without us.
            DifaNative.failure("cannot follow this version of the test framework (" + event + ": " + failure + ")");
        }
    }
}

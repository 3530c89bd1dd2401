package java.lang;

import java.util.Properties;

/** Where tests begin and end. Internal: users call {@code difa.Difa}. */
public final class DifaTests {
    public static final int PASS = 0;
    public static final int FAIL = 1;
    public static final int TIMEOUT = 2;
    public static final int CRASH = 3;
    public static final int UNKNOWN = 4;

    /** The test is not recorded. */
    public static final int SKIPPED = 5;

    /** The test that began last on this thread, or on its parent when this one was made. */
    private static final InheritableThreadLocal<Integer> TEST = new InheritableThreadLocal<>();

    private static boolean hasBegunTests;

    /** The stack or the heap has run out since {@link #afterExhaustion} last ran. */
    public static boolean wasExhausted;

    public static Runnable afterExhaustion;

    private DifaTests() {}

    /** Starts a test on this thread, and returns its handle. */
    public static int begin(String name) {
        DifaInputs.beforeTests.run();
        DifaCoverage.stepEnds();
        DifaSteps.testBegins();
        DifaSeenValues.testBegins();
        int test = DifaNative.beginTest(DifaThreads.current().number, name);
        DifaSeenValues.testHasBegun(test);
        DifaThreadCounters.current().runsTests = true;
        DifaCounters.hasToldOfExhaustion = false;
        hasBegunTests = true;
        TEST.set(test);
        return test;
    }

    /** Adds to what the store keeps of a running test. */
    public static void setProperty(int test, String key, String value) {
        DifaNative.testProperty(test, key, value);
    }

    /** Ends a test, from any thread, and returns once it is saved. */
    public static void end(int test, int outcome) {
        if (wasExhausted) {
            wasExhausted = false;
            afterExhaustion.run();
        }
        DifaCoverage.stepEnds();
        DifaSteps.testEnds(test);
        DifaNative.endTest(test, outcome);
        DifaSeenValues.testHasEnded(test);
        if (DifaInputs.callers != null) {
            DifaThreadCounters.current().dropArraysAtTimes(DifaInputs.callers);
        }
    }

    /**
     * Says that this thread runs a test framework, and that what it does outside its own tests is set-up for
     * {@code scope}, a class name. From then on the process is not itself a test.
     */
    public static void setScope(String scope) {
        DifaInputs.beforeTests.run();
        DifaSteps.scopeChanges(scope);
        DifaProbe probe = DifaThreads.current();
        if (!scope.equals(probe.scope)) {
            probe.scope = scope;
            DifaCoverage.stepEnds();
            DifaThreadCounters.current().runsTests = true;
            DifaNative.scope(probe.number, scope);
            DifaSeenValues.forgetAll();
        }
    }

    public static void markIncomplete(int test, String reason) {
        DifaNative.markIncomplete(test, reason);
    }

    /** Ends what has turned out to be no test. What it ran is set-up for the scope of the thread that began it. */
    public static void endAsSetup(int test) {
        DifaNative.countAsSetup(test);
        end(test, SKIPPED);
    }

    /** Makes a failure of a test that this JVM has saved. */
    public static void failEnded(String name) {
        DifaNative.failEnded(name);
    }

    /** Says why a test that this JVM has saved failed. */
    public static void describeFailure(String name, String message, String trace) {
        String properties = properties();
        DifaNative.describeFailure(name, DifaNative.mask(message, false, properties), DifaNative.mask(trace, false, properties));
    }

    /** For a name that the program has made up as it ran. */
    public static String withoutSecrets(String name) {
        return DifaNative.mask(name, true, properties());
    }

    /** As they are now, since a build tool or the program may have added secrets. */
    private static String properties() {
        StringBuilder text = new StringBuilder();
        try {
            Properties properties = System.getProperties();
            for (String name : properties.stringPropertyNames()) {
                text.append(name).append('\0').append(properties.getProperty(name, "").replace('\0', ' ')).append('\0');
            }
        } catch (SecurityException denied) {
            // Those on the command line are known anyway.
        }
        return text.toString();
    }

    /** Until {@link #endSetup} this thread's work and time count for no test, but as set-up for {@code scope}. */
    public static void beginSetup(String scope) {
        DifaThreads.current().scope = null;
        DifaCoverage.stepEnds();
        DifaNative.beginSetup(DifaThreads.current().number, scope);
    }

    public static void endSetup() {
        DifaCoverage.stepEnds();
        DifaSteps.sharedSetupEnds();
        DifaThreads.current().scope = null;
        DifaNative.endSetup(DifaThreads.current().number);
        DifaSeenValues.forgetAll();
    }

    /** In a helper: what has changed since the last call. Null if that could not be read. */
    public static String stateLeft() {
        return DifaSteps.read();
    }

    /** In a helper, once a window has ended. */
    public static void forgetValues() {
        DifaSeenValues.forgetAll();
    }

    static int inheritedTest() {
        Integer test = hasBegunTests ? TEST.get() : null;
        return test == null ? 0 : test;
    }
}

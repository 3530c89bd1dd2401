package difa.agent.frameworks;

import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A test that a framework has begun and not ended. Only until then does it hold anything of the program's. */
final class RunningTest {
    private static final Queue<RunningTest> ALL = new ConcurrentLinkedQueue<>();

    /** What the framework knows the test by. */
    final Object key;

    /** Tells a test's neighbours from the tests that it launches itself, which are only a part of it. */
    final Object launch;

    final TestName name;
    final TestRecord record;
    final int handle;
    final Verdict verdict;

    volatile int outcome = DifaTests.PASS;

    private final Thread thread = Thread.currentThread();
    private final Set<String> sentProperties = ConcurrentHashMap.newKeySet();
    private volatile Throwable failure;

    private RunningTest(Object key, Object launch, TestName name) {
        this.key = key;
        this.launch = launch;
        this.name = name;
        record = new TestRecord(name.toString());
        handle = DifaTests.begin(name.toString());
        verdict = new Verdict(this);
    }

    static RunningTest begin(Object key, Object launch, TestName name) {
        setScope(name.properties.getOrDefault("class", ""));
        Frameworks.describe(name);
        Choice.noteTestExists();
        RunningTest test = new RunningTest(key, launch, name);
        for (Map.Entry<String, String> property : name.properties.entrySet()) {
            test.addProperty(property.getKey(), property.getValue());
        }
        ALL.add(test);
        return test;
    }

    /** Records a test that a failure kept from running. */
    static void failWithoutRunning(TestName name) {
        RunningTest test = begin(name, name, name);
        test.markAsNotRun();
        test.end(DifaTests.FAIL);
    }

    /** Names the class for which this thread works between tests; empty if it may be any. */
    static void setScope(String testClass) {
        if (onThisThread() == null) {
            DifaTests.setScope(testClass);
        }
    }

    /** The innermost, or null. */
    static RunningTest onThisThread() {
        RunningTest found = null;
        for (RunningTest test : ALL) {
            if (test.thread == Thread.currentThread()) {
                found = test;
            }
        }
        return found;
    }

    /** Whether this launch is a part of a running test, which may have handed it to another thread. */
    static boolean hasLaunched(Object launch) {
        return ALL.stream().anyMatch(test -> test.launch != launch);
    }

    static boolean isRunning(int handle) {
        return ALL.stream().anyMatch(test -> test.handle == handle);
    }

    /** Prefers this thread's, as the keys of parallel tests may be equal. Returns null if there is none. */
    static RunningTest find(Object key) {
        RunningTest found = null;
        for (RunningTest test : ALL) {
            if (test.key.equals(key) && (found == null || test.thread == Thread.currentThread())) {
                found = test;
            }
        }
        return found;
    }

    /** A key may have several values. */
    void addProperty(String key, String value) {
        if (sentProperties.add(key + "=" + value)) {
            DifaTests.setProperty(handle, key, value);
        }
    }

    void markIncomplete(String reason) {
        DifaTests.markIncomplete(handle, reason);
    }

    void markAsNotRun() {
        markIncomplete("it did not run, because its set-up failed");
    }

    /** Keeps the exception that is being reported until the test ends, unless it has one already. */
    void keepFailure() {
        failure = failure == null ? Failure.reported() : failure;
    }

    void end(int finalOutcome) {
        if (ALL.remove(this)) {
            DifaTests.end(handle, finalOutcome);
            record.isSaved = finalOutcome != DifaTests.SKIPPED;
            if (finalOutcome == DifaTests.FAIL) {
                keepFailure();
                Failure.save(name.toString(), failure);
            }
        }
    }

    /** It has turned out to hold other tests, so what it ran was their set-up. */
    void becomeSetup() {
        if (ALL.remove(this)) {
            DifaTests.endAsSetup(handle);
        }
    }
}

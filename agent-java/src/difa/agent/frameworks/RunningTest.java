package difa.agent.frameworks;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A test that a framework has begun and not ended. */
final class RunningTest {
    private static final List<RunningTest> ALL = new CopyOnWriteArrayList<>();

    /** The framework's own object for the test. */
    final Object key;

    /** Tells a test's neighbours from the tests that it launches itself, which are only a part of it. */
    final Object launch;

    volatile int outcome = DifaTests.PASS;

    private final Thread thread = Thread.currentThread();
    private final int handle;

    private RunningTest(Object key, Object launch, TestName name) {
        this.key = key;
        this.launch = launch;
        handle = DifaTests.begin(name.toString());
    }

    static RunningTest begin(Object key, Object launch, TestName name) {
        String testClass = name.properties.get("class");
        setScope(testClass == null ? "" : testClass);
        RunningTest test = new RunningTest(key, launch, name);
        for (Map.Entry<String, String> property : name.properties.entrySet()) {
            DifaTests.setProperty(test.handle, property.getKey(), property.getValue());
        }
        ALL.add(test);
        return test;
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

    void end(int finalOutcome) {
        if (ALL.remove(this)) {
            DifaTests.end(handle, finalOutcome);
        }
    }
}

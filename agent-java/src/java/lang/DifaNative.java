package java.lang;

/** The native library's side of the agent. Internal; its folder {@code natives} has the other half. */
public final class DifaNative {
    // When a hook is called.
    public static final int AT_START = 0;
    public static final int WITH_RESULT = 1;
    public static final int AT_END = 2;
    public static final int INSTEAD = 3;

    private DifaNative() {}

    static native boolean ordersThreads();

    public static native boolean hasIncludes();

    static native boolean prepareThreads(long heapBytes);

    /** Returns null for a thread that has run no traced code. */
    static native DifaProbe probeOf(Thread thread, int hash);

    /** Gives the probe its number. Returns false if there is no room for it. */
    static native boolean addThread(DifaProbe probe, Thread thread, int hash, int inheritedTest);

    /** Hands over the current thread's events. Returns whether it may only mark them from now on. */
    static native boolean release(int thread);

    /** Hands over the current thread's events, and gives it an empty buffer. */
    static native void empty(int thread);

    /** Returns the complement of an id that is new. */
    static native int idOf(Object object, int hash, boolean mayAdd);

    /** Returns its number, or -1 if its coverage is of no use. */
    static native int addCoveredClass(String name, long id, int probeCount);

    static native void addHits(int coveredClass, byte[] probes);

    static native void endCoveredStep();

    static native boolean hasCounters();

    /** The array for a method in one of the thread's tables; or null if the heap is full. */
    static native long[] counters(int thread, int table, int method);

    /** Reports the table, in which nothing counts any more. */
    static native void closeCounters(int thread, int table);

    /** Marks the running tests, as the stack or the heap has run out. */
    static native void noteExhaustion();

    static native void scope(int thread, String scope);

    static native int beginTest(int thread, String name);

    static native void testProperty(int test, String key, String value);

    /** Returns once the test is saved. */
    static native void endTest(int test, int outcome);

    static native void markIncomplete(int test, String reason);

    static native void countAsSetup(int test);

    static native void failEnded(String name);

    static native void describeFailure(String name, String message, String trace);

    /** {@code properties} has each name and each value ended by a zero. */
    static native String mask(String text, boolean isName, String properties);

    static native void beginSetup(int thread, String scope);

    static native void endSetup(int thread);

    /** Whether {@link #noteInput} could learn anything from this use of an input. */
    static native boolean wantsInput(int kind, String name);

    /** Returns whether the use is dealt with, as its caller says all that a stack trace would. */
    static native boolean noteInputByCaller(int kind, String name, String caller);

    /** {@code frames} has a class and a method on each line, innermost first. */
    static native void noteInput(int kind, String name, String frames);

    /** Saves what the JVM was given, for the tests that follow. Returns whether anything is recorded. */
    public static native boolean noteJvm(String description);

    public static native boolean isTraced(String name);

    /** {@code report} says what the step has left behind, and is null if that could not be read. */
    static native void endStep(int ending, int test, String scope, String report);

    /** The slow digest, a space and the value of a property or variable that has been read; or null if none is new. */
    static native String nextSecret();

    /** Marks the running tests as incomplete. */
    public static native void fault(String reason);

    /** Reports a failure of the agent's own. */
    public static native void failure(String problem);

    /** The module that runs in this folder, or null if the build does not have several. */
    public static native String module(String workingFolder);

    public static native boolean isInOtherModule(String testClass, String module);

    /** Waits for {@code run}. Returns the test's name and arguments, each ended by a zero byte; null after the last. */
    public static native byte[] nextItem();

    public static native void itemDone(int outcome, boolean isJvmFit);

    public static native void loader(int id, int parent);

    /** Returns null to leave the class as it is. */
    public static native byte[] transform(byte[] bytes, String name, int loader, boolean isJdk, String location);

    public static native String nextLibraryType();

    public static native void describeLibraryType(String name, String description);

    public static native void addHook(String type, String method, String descriptor, String hookType, String hookMethod);

    /** The method, in every overload, will call {@code DifaFrameworks.hooked} with this number. */
    public static native void addFrameworkHook(String type, String method, int number, boolean isAtEnd);

    /** Likewise for {@code DifaFrameworks.replaced}, after the hooks that were added before. */
    public static native void addReplacingHook(String type, String method, int number);

    public static native boolean followsFlows();

    /** For every overload. A hook {@link #WITH_RESULT} takes the object that the method returns before its other arguments. */
    public static native void addHookAt(String type, String method, String hookType, String hookMethod, int when);

    /** The class's calls of this method, which has its descriptor, will go to {@code DifaLimits}. */
    public static native void redirectCalls(String type, String method);

    /** A generous estimate of the time that tracing has cost the program: until now, or as far as that is known anyway. */
    public static native long tracingNanos(boolean isUpToNow);

    public static native byte[] insertHooks(byte[] bytes);

    /** Whether a test has started this JVM, or it runs an item. */
    public static native boolean isForTests();

    /** Whether inputs are to be noted from the start, as this JVM may turn out to be a helper or an item's. */
    public static native boolean watchesLaunch();

    /** Says that the agent has started. The description is null unless {@link #watchesLaunch}. */
    public static native void noteLaunch(String description);

    public static native void listens();

    /** The live instances of those classes that have no more than {@code most}; or null if the JVM cannot tell. */
    public static native Object[] fewInstances(Class<?>[] classes, int most);

    /** {@code report} is as for {@link #endStep}. */
    public static native void endWindow(boolean endsStartUp, String report);

    /** Returns null to leave the process as it is, which it does if {@code words} is null. */
    static native String startProcess(String frames, String words, String folder, String toolOptions, boolean hasTests);

    // Under `run --affected` and `--only`. `difa.agent.frameworks.Choice` and `choice_natives.rs` explain them.

    public static native boolean isChoosing();

    public static native void introduce(String folder, String plugin, String description, boolean isGradleWorker);

    public static native String ranks(String candidates);

    public static native boolean admits(String test);

    public static native void metAllOf(String candidate);

    public static native boolean hasWork(String folder, String reports, String settings, String files);

    public static native void executionPassed(String folder);

    public static native boolean hasSkipped(String folder);
}

package java.lang;

/** The native library's side of the agent. Internal; {@code natives.rs} has the other half. */
public final class DifaNative {
    private DifaNative() {}

    static native boolean ordersThreads();

    public static native boolean hasIncludes();

    /** Returns how many of the words it took. */
    static native int addEvents(int thread, int[] words, int from, int to);

    static native void bury(int[] ids, int count);

    static native void threadStarted(int thread, int inheritedTest);

    static native void threadEnded(int thread);

    static native void scope(int thread, String scope);

    static native void testBegan(int thread, int test, String name);

    static native void testProperty(int test, String key, String value);

    static native void testEnded(int test, int outcome);

    /** Marks the running tests as incomplete. */
    public static native void fault(String reason);

    /** Reports a failure of the agent's own. */
    public static native void failure(String problem);

    /** The module that runs in this folder, or null if the build does not have several. */
    public static native String module(String workingFolder);

    public static native boolean isInOtherModule(String testClass, String module);

    static native void awaitSaved();

    public static native void loader(int id, int parent);

    /** Returns null to leave the class as it is. */
    public static native byte[] transform(byte[] bytes, String name, int loader, boolean isJdk, String location);

    public static native String nextLibraryType();

    public static native void describeLibraryType(String name, String description);

    public static native void addHook(String type, String method, String descriptor, String hookType, String hookMethod);

    public static native byte[] insertHooks(byte[] bytes);
}

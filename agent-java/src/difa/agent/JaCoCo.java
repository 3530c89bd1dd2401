package difa.agent;

/** Hooks JaCoCo's runtime for {@link DifaCoverage}. Each release of it has a package of its own. */
final class JaCoCo {
    private static final String HOOKS = "java/lang/DifaCoverage";

    private JaCoCo() {}

    static boolean isRuntime(String name) {
        return name != null && name.startsWith("org/jacoco/agent/rt/") && name.endsWith("/core/runtime/RuntimeData");
    }

    /** For a class that is loading. */
    static byte[] hook(String type, byte[] bytes) {
        addHooks(type);
        byte[] hooked = DifaNative.insertHooks(bytes);
        DifaCoverage.isWatching = hooked != null;
        return hooked;
    }

    private static void addHooks(String type) {
        DifaNative.addHookAt(type, "getExecutionData", HOOKS, "made", DifaNative.WITH_RESULT);
        DifaNative.addHookAt(type, "collect", HOOKS, "reading", DifaNative.AT_START);
        DifaNative.addHookAt(type, "collect", HOOKS, "read", DifaNative.AT_END);
        DifaNative.addHookAt(type, "reset", HOOKS, "resetting", DifaNative.AT_START);
    }
}

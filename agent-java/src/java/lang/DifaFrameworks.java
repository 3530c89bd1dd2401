package java.lang;

/** What the hooked methods of test frameworks call. Internal; {@code difa.agent.frameworks} does the work. */
public abstract class DifaFrameworks {
    /** Set before any class is hooked. */
    public static volatile DifaFrameworks listener;

    protected DifaFrameworks() {}

    public static void hooked(Object receiver, Object[] arguments, int hook) {
        listener.hear(hook, receiver, arguments);
    }

    /** Returns null to let the hooked method run, or else its result. */
    public static Object replaced(Object receiver, Object[] arguments, int hook) {
        return listener.replace(hook, receiver, arguments);
    }

    protected abstract void hear(int hook, Object receiver, Object[] arguments);

    protected abstract Object replace(int hook, Object receiver, Object[] arguments);
}

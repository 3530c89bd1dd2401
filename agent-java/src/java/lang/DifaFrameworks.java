package java.lang;

/** What the hooked methods of test frameworks call. Internal; {@code difa.agent.frameworks} does the work. */
public abstract class DifaFrameworks {
    /** Set before any class is hooked. */
    public static volatile DifaFrameworks listener;

    protected DifaFrameworks() {}

    /** {@code event} is the name of the static method that was called. */
    protected abstract void hear(String event, Object receiver, Object[] arguments);

    public static void platformPreparing(Object receiver, Object[] arguments) {
        listener.hear("platformPreparing", receiver, arguments);
    }

    public static void platformStarted(Object receiver, Object[] arguments) {
        listener.hear("platformStarted", receiver, arguments);
    }

    public static void platformSkipped(Object receiver, Object[] arguments) {
        listener.hear("platformSkipped", receiver, arguments);
    }

    public static void platformFinished(Object receiver, Object[] arguments) {
        listener.hear("platformFinished", receiver, arguments);
    }

    public static void junit4Entered(Object receiver, Object[] arguments) {
        listener.hear("junit4Entered", receiver, arguments);
    }

    public static void junit4Left(Object receiver, Object[] arguments) {
        listener.hear("junit4Left", receiver, arguments);
    }

    public static void junit4SuiteChild(Object receiver, Object[] arguments) {
        listener.hear("junit4SuiteChild", receiver, arguments);
    }

    public static void junit4Preparing(Object receiver, Object[] arguments) {
        listener.hear("junit4Preparing", receiver, arguments);
    }

    public static void junit4Started(Object receiver, Object[] arguments) {
        listener.hear("junit4Started", receiver, arguments);
    }

    public static void junit4Failed(Object receiver, Object[] arguments) {
        listener.hear("junit4Failed", receiver, arguments);
    }

    public static void junit4Aborted(Object receiver, Object[] arguments) {
        listener.hear("junit4Aborted", receiver, arguments);
    }

    public static void junit4Ignored(Object receiver, Object[] arguments) {
        listener.hear("junit4Ignored", receiver, arguments);
    }

    public static void junit4Finished(Object receiver, Object[] arguments) {
        listener.hear("junit4Finished", receiver, arguments);
    }

    public static void testngEntered(Object receiver, Object[] arguments) {
        listener.hear("testngEntered", receiver, arguments);
    }

    public static void testngInvoking(Object receiver, Object[] arguments) {
        listener.hear("testngInvoking", receiver, arguments);
    }

    public static void testngResult(Object receiver, Object[] arguments) {
        listener.hear("testngResult", receiver, arguments);
    }

    public static void testngFinished(Object receiver, Object[] arguments) {
        listener.hear("testngFinished", receiver, arguments);
    }
}

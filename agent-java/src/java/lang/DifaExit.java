package java.lang;

import java.util.function.IntConsumer;

/** The hook in {@code Runtime.exit} and {@code Runtime.halt} by which a test ends without ending a reused JVM. */
public final class DifaExit {
    private static volatile IntConsumer handler;

    private DifaExit() {}

    /** The handler gets the exit status, and throws to prevent the exit. Null lets exits happen. */
    public static void setHandler(IntConsumer newHandler) {
        handler = newHandler;
    }

    public static void beforeExit(Object runtime, Object[] arguments) {
        IntConsumer current = handler;
        if (current != null) {
            current.accept((Integer) arguments[0]);
        }
    }
}

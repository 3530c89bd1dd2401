package difa.agent;

import java.util.concurrent.atomic.AtomicBoolean;

/** Hooks the one method through which the JDK starts every process, for {@link DifaProcesses}. */
final class Processes {
    static final String STARTER = "java/lang/ProcessImpl";

    private static final AtomicBoolean IS_HOOKED = new AtomicBoolean();

    private Processes() {}

    /** Returns false if that has been done. The hook takes effect when the class is next loaded or retransformed. */
    static boolean addHook() {
        boolean isNew = !IS_HOOKED.getAndSet(true);
        if (isNew) {
            DifaNative.addHookAt(STARTER, "start", "java/lang/DifaProcesses", "start", DifaNative.INSTEAD);
        }
        return isNew;
    }
}

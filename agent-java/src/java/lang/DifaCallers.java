package java.lang;

/** The classes on this thread's stack, which cost far less than its trace. It is never installed as a security manager. */
final class DifaCallers extends SecurityManager {
    /** Loading this class takes as long as a few hundred traces. */
    DifaCallers() {
        // Initialises what that needs, while the stack has room.
        nearest();
    }

    /** The innermost that is not the JDK's own, or an empty name. */
    String nearest() {
        for (Class<?> type : getClassContext()) {
            if (!type.getName().startsWith("java.")) {
                return type.getName();
            }
        }
        return "";
    }

    boolean isAnyTraced() {
        for (Class<?> type : getClassContext()) {
            if (DifaState.isTraced(type)) {
                return true;
            }
        }
        return false;
    }
}

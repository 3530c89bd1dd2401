package difa.agent.frameworks;

/** A method of a framework, in every overload, and the event that its plug-in hears. */
final class Hook {
    /** With slashes. */
    final String type;

    final String method;

    /** Null for {@link #onCalls}. */
    final String event;

    final boolean isAtEnd;
    final boolean mayReplace;

    private Hook(String type, String method, String event, boolean isAtEnd, boolean mayReplace) {
        this.type = type.replace('.', '/');
        this.method = method;
        this.event = event;
        this.isAtEnd = isAtEnd;
        this.mayReplace = mayReplace;
    }

    static Hook atStart(String type, String method, String event) {
        return new Hook(type, method, event, false, false);
    }

    /** The class's calls of this method, which has its descriptor, go to the one of that name in {@link DifaLimits}. */
    static Hook onCalls(String type, String method) {
        return new Hook(type, method, null, false, false);
    }

    /** When it returns or throws. Not for constructors. */
    static Hook atEnd(String type, String method, String event) {
        return new Hook(type, method, event, true, false);
    }

    /** The plug-in is asked to {@link Framework#replace} it. Its result must be an object or void. */
    static Hook instead(String type, String method, String event) {
        return new Hook(type, method, event, false, true);
    }
}

package difa.agent.frameworks;

/** A method of a framework, in every overload, and the event that its plug-in hears. */
final class Hook {
    /** With slashes. */
    final String type;

    final String method;
    final String event;
    final boolean isAtEnd;

    private Hook(String type, String method, String event, boolean isAtEnd) {
        this.type = type.replace('.', '/');
        this.method = method;
        this.event = event;
        this.isAtEnd = isAtEnd;
    }

    static Hook atStart(String type, String method, String event) {
        return new Hook(type, method, event, false);
    }

    /** When it returns or throws. Not for constructors. */
    static Hook atEnd(String type, String method, String event) {
        return new Hook(type, method, event, true);
    }
}

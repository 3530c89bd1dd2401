package difa.agent.frameworks;

import java.util.List;

/** A plug-in that follows one test framework. {@link Frameworks} lists them. */
interface Framework {
    /** Called while a class is loading, so it may use no lambda. */
    List<Hook> hooks();

    /**
     * A hooked method is starting or ending on this thread. At an end the receiver and the arguments are null, as the
     * receiver is in a static method or a constructor.
     */
    void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException;

    /** Returns null to let a method that is hooked {@link Hook#instead} run, or else its result: any object for void. */
    default Object replace(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        return null;
    }

    /** May add properties to a test of any framework that is about to begin. */
    default void describe(TestName test) {}
}

package difa.agent;

import java.util.ArrayList;
import java.util.List;

/** This JVM's part in tests that run elsewhere. Internal; {@code helper.rs} calls it where a window ends. */
public final class Helper {
    /** Objects of a class that has more are the program's data, and lie within others. */
    private static final int MOST_INSTANCES = 32;

    /** For one window. Where a server's libraries are traced too, thousands of roots lead to the same objects. */
    private static final int MOST_OBJECTS_READ = 300_000;

    /** Inputs are noted from the start, and no test has begun here. */
    public static volatile boolean isWatched;

    private static volatile boolean listens;
    private static boolean hasEndedWindow;
    private static boolean hasEndedStartUp;

    private Helper() {}

    /** Only a server needs such a class. Netty has sockets of its own. */
    static void classLoads(String name) {
        boolean isOfServer = name.equals("java/net/ServerSocket") || name.endsWith("ServerSocketChannelImpl")
                || name.endsWith("ServerSocketChannel") && name.contains("netty/");
        if (isOfServer && !listens) {
            listens = true;
            DifaNative.listens();
        }
    }

    /** A test need not wait for a server, so its start-up goes on until it listens. */
    static void endWindow() {
        boolean isListening = listens;
        boolean endsStartUp = !hasEndedWindow || isListening && !hasEndedStartUp;
        hasEndedWindow = true;
        hasEndedStartUp = isListening;
        DifaState.isWatching |= isWatched;
        DifaState.allowReading(MOST_OBJECTS_READ);
        DifaInputs.beginOwnWork();
        try {
            boolean isKnown = isWatched && (!endsStartUp || shareLongLivedObjects());
            DifaNative.endWindow(endsStartUp, isKnown ? DifaTests.stateLeft() : null);
        } finally {
            DifaState.allowReading(Long.MAX_VALUE);
            DifaInputs.endOwnWork();
            DifaTests.forgetValues();
        }
    }

    /** A server keeps its state in objects that only its library refers to. Returns whether they could be found. */
    private static boolean shareLongLivedObjects() {
        List<Class<?>> classes = new ArrayList<>();
        for (Class<?> type : Agent.instrumentation.getAllLoadedClasses()) {
            if (DifaState.isTraced(type.getName()) && !type.isEnum() || DifaState.makerOfLambda(type) != null) {
                classes.add(type);
            }
        }
        Object[] objects = DifaNative.fewInstances(classes.toArray(new Class<?>[0]), MOST_INSTANCES);
        if (objects != null) {
            DifaState.shareAll(objects);
        }
        return objects != null;
    }
}

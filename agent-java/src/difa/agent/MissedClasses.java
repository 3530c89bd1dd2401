package difa.agent;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds the classes that were loaded without us. With the stack or the heap nearly full, the JVM's call of a transformer
 * can fail, and it then loads the class as it is. Later tests would lack that class and not say so.
 */
final class MissedClasses implements Runnable {
    /** Stands for the bytes that we never saw. */
    private static final byte[] UNSEEN = {};

    private final Set<String> seen = ConcurrentHashMap.newKeySet();
    private final Transformer transformer;

    MissedClasses(Transformer transformer) {
        this.transformer = transformer;
        // Loads the classes that this needs, before the transformer does.
        noteSeen("");
    }

    /** The name has slashes. */
    void noteSeen(String name) {
        seen.add(name);
    }

    @Override
    public void run() {
        for (Class<?> type : Agent.instrumentation.getAllLoadedClasses()) {
            // Hidden classes have a slash in their names, and never reach a transformer.
            boolean isOrdinary = !type.isArray() && type.getName().indexOf('/') < 0;
            String name = type.getName().replace('.', '/');
            try {
                if (isOrdinary && !seen.contains(name) && type.getClassLoader() != null) {
                    transformer.transform(type.getClassLoader(), name, null, type.getProtectionDomain(), UNSEEN);
                }
            } catch (SecurityException unknowable) {
                DifaNative.fault("a security manager keeps the agent from checking which classes are traced");
            }
        }
    }
}

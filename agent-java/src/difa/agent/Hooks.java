package difa.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Makes methods of the JDK and of test frameworks call the agent first. Internal. */
public final class Hooks implements ClassFileTransformer {
    private static final Set<String> HOOKED = ConcurrentHashMap.newKeySet();

    static {
        Agent.instrumentation.addTransformer(new Hooks(), true);
    }

    private Hooks() {}

    /**
     * Makes a method start by calling {@code static void hookMethod(Object receiver, Object[] arguments)}. Class names
     * have slashes, and a null descriptor means every overload. A class of the JDK may already be loaded; any other is
     * hooked when it loads.
     */
    public static void install(String type, String method, String descriptor, String hookType, String hookMethod) {
        add(type, method, descriptor, hookType, hookMethod);
        if (type.startsWith("java/")) {
            try {
                applyTo(Class.forName(type.replace('/', '.')));
            } catch (ClassNotFoundException failure) {
                throw new IllegalStateException("cannot hook " + type, failure);
            }
        }
    }

    /** As {@link #install}, but a class that is loaded stays as it is until {@link #applyTo}. */
    static void add(String type, String method, String descriptor, String hookType, String hookMethod) {
        DifaNative.addHook(type, method, descriptor, hookType, hookMethod);
        HOOKED.add(type);
    }

    static void addForPlaces(String type, String method, String hookMethod, boolean takesResult) {
        DifaNative.addHookAt(type, method, "java/lang/DifaPlaces", hookMethod, takesResult ? DifaNative.WITH_RESULT : DifaNative.AT_START);
        HOOKED.add(type);
    }

    /** For a class whose hooks have been added in another way. */
    static void want(String type) {
        HOOKED.add(type);
    }

    static void applyTo(Class<?>... types) {
        try {
            Agent.instrumentation.retransformClasses(types);
        } catch (UnmodifiableClassException failure) {
            throw new IllegalStateException("cannot hook " + Arrays.toString(types), failure);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        return name != null && HOOKED.contains(name) ? DifaNative.insertHooks(bytes) : null;
    }
}

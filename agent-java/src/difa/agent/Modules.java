package difa.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/** Reaches into a test framework that is on the module path. Internal. */
public final class Modules {
    private Modules() {}

    public static <M extends AccessibleObject & Member> M makeAccessible(M member) {
        try {
            member.setAccessible(true);
        } catch (RuntimeException inClosedPackage) {
            open(member.getDeclaringClass(), inClosedPackage);
            member.setAccessible(true);
        }
        return member;
    }

    /** By reflection, since the agent is compiled for Java 8. */
    private static void open(Class<?> type, RuntimeException refusal) {
        try {
            Method moduleOf = Class.class.getMethod("getModule");
            Map<String, Set<Object>> opens = Collections.singletonMap(type.getPackage().getName(), Collections.singleton(moduleOf.invoke(Modules.class)));
            Instrumentation.class
                    .getMethod("redefineModule", moduleOf.getReturnType(), Set.class, Map.class, Map.class, Set.class, Map.class)
                    .invoke(Agent.instrumentation, moduleOf.invoke(type), Collections.emptySet(), Collections.emptyMap(), opens, Collections.emptySet(), Collections.emptyMap());
        } catch (ReflectiveOperationException failure) {
            throw refusal;
        }
    }
}

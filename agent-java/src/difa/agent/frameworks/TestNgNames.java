package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.annotation;
import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.isInstance;

import java.lang.reflect.Method;

/** Names an invocation of an {@code ITestNGMethod}, apart from its number among repetitions. */
final class TestNgNames {
    private static final String TEST = "org.testng.annotations.Test";

    private TestNgNames() {}

    /** {@code row} counts a data provider's rows from 0. */
    static TestName of(Object method, Object instance, int row) throws ReflectiveOperationException {
        Class<?> type = testClass(method);
        Method javaMethod = javaMethod(method);
        TestName name = new TestName(type.getName(), type.getName(), javaMethod.getName());
        name.setMethod(type, javaMethod.getName(), TestName.parameterTypes(javaMethod));
        if (javaMethod.getDeclaringClass() != type) {
            name.properties.put("declaredBy", javaMethod.getDeclaringClass().getName());
        }
        for (Class<?> above = type.getSuperclass(); above != Object.class; above = above.getSuperclass()) {
            name.properties.merge("superclasses", above.getName(), (below, next) -> below + "\n" + next);
        }
        addList(name, "groups", call(method, "getGroups"));
        addList(name, "needsGroups", call(method, "getGroupsDependedUpon"));
        addList(name, "needsMethods", call(method, "getMethodsDependedUpon"));
        addInstanceNumber(name, method, instance);
        if (row > 0 || hasDataProvider(method)) {
            name.addInvocation(row + 1);
        }
        return name;
    }

    static boolean hasDataProvider(Object method) throws ReflectiveOperationException {
        Object annotation = testAnnotation(method);
        return annotation != null && !call(annotation, "dataProvider").equals("");
    }

    /** A thread pool runs copies of the method, each with a count of 1. */
    static boolean isRepeated(Object method) throws ReflectiveOperationException {
        Object annotation = testAnnotation(method);
        return (Integer) call(method, "getInvocationCount") > 1 || annotation != null && (Integer) call(annotation, "invocationCount") > 1;
    }

    static Class<?> testClass(Object method) throws ReflectiveOperationException {
        return (Class<?>) call(call(method, "getTestClass"), "getRealClass");
    }

    private static Method javaMethod(Object method) throws ReflectiveOperationException {
        return (Method) call(call(method, "getConstructorOrMethod"), "getMethod");
    }

    private static Object testAnnotation(Object method) throws ReflectiveOperationException {
        Object own = annotation(javaMethod(method), TEST);
        return own != null ? own : annotation(testClass(method), TEST);
    }

    private static void addList(TestName name, String property, Object items) {
        if (((String[]) items).length > 0) {
            name.properties.put(property, String.join("\n", (String[]) items));
        }
    }

    /** A {@code @Factory} makes several instances of a class. */
    private static void addInstanceNumber(TestName name, Object method, Object instance) throws ReflectiveOperationException {
        Object[] instances = (Object[]) call(call(method, "getTestClass"), "getInstances", false);
        for (int index = 0; instances.length > 1 && index < instances.length; index++) {
            Object made = instances[index];
            if (made == instance || isInstance(made, "org.testng.internal.IParameterInfo") && call(made, "getInstance") == instance) {
                name.addInvocation(index + 1);
            }
        }
    }
}

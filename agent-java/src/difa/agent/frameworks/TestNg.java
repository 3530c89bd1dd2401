package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.isInstance;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * One invocation of a TestNG test. Its listeners hear of it only between {@code @BeforeMethod} and
 * {@code @AfterMethod}, so we follow the invoker, which runs on one thread: the groups' set-up, the method's set-up,
 * the method, its tear-down, and the groups' tear-down. Each of them first becomes {@code Reporter}'s current result.
 */
final class TestNg {
    private static final String METHOD = "org.testng.ITestNGMethod";

    // As in ITestResult.
    private static final int SUCCESS = 1;
    private static final int SKIP = 3;
    private static final int STARTED = 16;

    private static final ThreadLocal<TestNg> CURRENT = new ThreadLocal<>();

    /** By name, the numbers that the repetitions of a test have taken. Guarded by itself. */
    private static final Map<String, BitSet> REPETITIONS = new HashMap<>();

    private final Object method;
    private final TestName name;
    private BitSet repetitions;
    private int repetition;
    private RunningTest test;
    private Object result;

    private TestNg(Object method, Object instance, int row) throws ReflectiveOperationException {
        this.method = method;
        Class<?> type = testClass(method);
        Method javaMethod = (Method) call(call(method, "getConstructorOrMethod"), "getMethod");
        name = new TestName(type.getName(), type.getName(), javaMethod.getName());
        name.setMethod(type, javaMethod.getName(), TestName.parameterTypes(javaMethod));
        if (javaMethod.getDeclaringClass() != type) {
            name.properties.put("declaredBy", javaMethod.getDeclaringClass().getName());
        }
        for (Class<?> above = type.getSuperclass(); above != Object.class; above = above.getSuperclass()) {
            name.properties.merge("superclasses", above.getName(), (below, next) -> below + "\n" + next);
        }
        addList("groups", "getGroups");
        addList("needsGroups", "getGroupsDependedUpon");
        addList("needsMethods", "getMethodsDependedUpon");
        addInstanceNumber(instance);
        Object annotation = testAnnotation(javaMethod) != null ? testAnnotation(javaMethod) : testAnnotation(type);
        if (row > 0 || annotation != null && !call(annotation, "dataProvider").equals("")) {
            name.addInvocation(row + 1);
        }
        // A thread pool runs copies of the method, each with a count of 1.
        if ((Integer) call(method, "getInvocationCount") > 1 || annotation != null && (Integer) call(annotation, "invocationCount") > 1) {
            addRepetitionNumber();
        }
    }

    static void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        TestNg current = CURRENT.get();
        if (current == null ? RunningTest.onThisThread() != null : current.status() == STARTED) {
            // A test is running TestNG itself.
            return;
        }
        if (event.equals("testngResult")) {
            if (arguments[0] != null) {
                resultBecameCurrent(current, arguments[0]);
            }
            return;
        }
        // Before a retry, the groups' tear-down is left out.
        if (current != null) {
            current.end();
        }
        if (event.equals("testngInvoking")) {
            CURRENT.set(invocation(arguments));
        } else if (event.equals("testngEntered")) {
            RunningTest.setScope(arguments.length > 0 && isInstance(arguments[0], METHOD) ? testClass(arguments[0]).getName() : "");
        }
    }

    /** TestNG 7 wraps the arguments that TestNG 6 passes one by one. */
    private static TestNg invocation(Object[] arguments) throws ReflectiveOperationException {
        Object first = arguments[0];
        return isInstance(arguments[1], METHOD)
                ? new TestNg(arguments[1], first, (Integer) arguments[3])
                : new TestNg(call(first, "getTestMethod"), call(first, "getInstance"), (Integer) call(first, "getParametersIndex"));
    }

    private static void resultBecameCurrent(TestNg current, Object result) throws ReflectiveOperationException {
        Object method = call(result, "getMethod");
        if (method == null) {
            return;
        }
        boolean isTest = is(method, "isTest");
        if (isTest || is(method, "isBeforeMethodConfiguration") || is(method, "isAfterMethodConfiguration")) {
            if (current != null && current.test == null) {
                current.test = RunningTest.begin(current, current, current.name);
            }
            if (current != null && isTest && current.result == null) {
                current.result = result;
            }
        } else {
            boolean isForClass = is(method, "isBeforeClassConfiguration") || is(method, "isAfterClassConfiguration");
            Object instance = isForClass ? call(result, "getInstance") : null;
            RunningTest.setScope(instance == null ? "" : instance.getClass().getName());
        }
    }

    private static Class<?> testClass(Object method) throws ReflectiveOperationException {
        return (Class<?>) call(call(method, "getTestClass"), "getRealClass");
    }

    private static Object testAnnotation(AnnotatedElement element) {
        for (Annotation annotation : element.getAnnotations()) {
            if (annotation.annotationType().getName().equals("org.testng.annotations.Test")) {
                return annotation;
            }
        }
        return null;
    }

    private void addList(String property, String getter) throws ReflectiveOperationException {
        String[] items = (String[]) call(method, getter);
        if (items.length > 0) {
            name.properties.put(property, String.join("\n", items));
        }
    }

    /** A {@code @Factory} makes several instances of a class. */
    private void addInstanceNumber(Object instance) throws ReflectiveOperationException {
        Object[] instances = (Object[]) call(call(method, "getTestClass"), "getInstances", false);
        for (int index = 0; instances.length > 1 && index < instances.length; index++) {
            Object made = instances[index];
            if (made == instance || isInstance(made, "org.testng.internal.IParameterInfo") && call(made, "getInstance") == instance) {
                name.addInvocation(index + 1);
            }
        }
    }

    private void addRepetitionNumber() {
        synchronized (REPETITIONS) {
            REPETITIONS.putIfAbsent(name.toString(), new BitSet());
            repetitions = REPETITIONS.get(name.toString());
            repetition = repetitions.nextClearBit(1);
            repetitions.set(repetition);
        }
        name.addInvocation(repetition);
    }

    private int status() throws ReflectiveOperationException {
        return result == null ? SKIP : (Integer) call(result, "getStatus");
    }

    /** A try that will be repeated has the status of a skipped test. */
    private void end() throws ReflectiveOperationException {
        CURRENT.remove();
        int status = status();
        if (test != null) {
            test.end(status == SUCCESS ? DifaTests.PASS : status == SKIP ? DifaTests.SKIPPED : DifaTests.FAIL);
        }
        if (status == SKIP && repetitions != null) {
            synchronized (REPETITIONS) {
                repetitions.clear(repetition);
            }
        }
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.annotation;
import static difa.agent.frameworks.Reflection.call;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Finds the classes whose authors have made their tests steps of one scenario, by fixing their order or sharing an instance. */
final class Scenarios implements Framework {
    private static final String JUPITER = "org.junit.jupiter.api.";

    /** By test class: the outermost such class around it, or empty. */
    private final Map<String, String> scenarios = new ConcurrentHashMap<>();

    private volatile boolean isInstanceSharedByDefault;

    @Override
    public List<Hook> hooks() {
        return Collections.singletonList(Hook.atStart("org.junit.platform.engine.support.hierarchical.HierarchicalTestEngine", "execute", "configured"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        Object lifecycle = call(call(arguments[0], "getConfigurationParameters"), "get", "junit.jupiter.testinstance.lifecycle.default");
        isInstanceSharedByDefault |= String.valueOf(lifecycle).trim().equalsIgnoreCase("per_class");
    }

    @Override
    public void describe(TestName test) {
        String testClass = test.properties.get("class");
        String scenario = testClass == null ? "" : scenarios.computeIfAbsent(testClass, this::scenarioOf);
        if (!scenario.isEmpty()) {
            test.properties.put("scenario", scenario);
        }
    }

    private String scenarioOf(String testClass) {
        String outermost = "";
        try {
            Class<?> type = Reflection.findClass(testClass, Thread.currentThread().getContextClassLoader());
            for (; type != null; type = type.getEnclosingClass()) {
                outermost = isScenario(type) ? type.getName() : outermost;
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
            return testClass;
        }
        return outermost;
    }

    private boolean isScenario(Class<?> type) throws ReflectiveOperationException {
        Object lifecycle = Reflection.mark(type, JUPITER + "TestInstance");
        Object order = Reflection.mark(type, JUPITER + "TestMethodOrder", JUPITER + "TestClassOrder");
        boolean isScenario = (lifecycle == null ? isInstanceSharedByDefault : call(lifecycle, "value").toString().equals("PER_CLASS"))
                || order != null && !call(order, "value").toString().endsWith("Random")
                || Reflection.isMarked(type, "org.junit.FixMethodOrder", "org.junit.runner.OrderWith", "spock.lang.Stepwise");
        for (Class<?> declarer : Reflection.supertypes(type)) {
            for (Field field : declarer.getDeclaredFields()) {
                isScenario |= Modifier.isStatic(field.getModifiers()) && annotation(field, JUPITER + "io.TempDir") != null
                        || field.getName().startsWith("$spock_sharedField_");
            }
            for (Method method : declarer.getDeclaredMethods()) {
                Object test = annotation(method, "org.testng.annotations.Test");
                isScenario |= annotation(method, JUPITER + "Order") != null || test != null && !call(test, "priority").equals(0);
            }
        }
        return isScenario;
    }
}

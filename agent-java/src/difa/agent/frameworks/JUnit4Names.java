package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.annotation;
import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Names JUnit 4's tests. A runner may describe them as it likes, and they need not be methods. */
final class JUnit4Names {
    private final JUnit4Runners runners;

    // For invocations that only a label tells apart: how many each method has had, and the number of each.
    private final Map<String, AtomicInteger> counts = new ConcurrentHashMap<>();
    private final Map<String, Integer> numbers = new ConcurrentHashMap<>();

    JUnit4Names(JUnit4Runners runners) {
        this.runners = runners;
    }

    /** {@code row} is null unless {@code Parameterized} runs the test. */
    TestName of(Object description, Integer row) throws ReflectiveOperationException {
        String member = text(description, "getMethodName");
        Class<?> type = classOf(description);
        if (member == null || type == null) {
            return ofNoMethod(description, member);
        }
        String method = member.split("[\\[(]", -1)[0].trim();
        boolean isPlain = method.equals(member) && hasMethod(type, method);
        // JUnitParams describes a method as the group of its rows, which may have any names.
        Object group = isPlain || row != null ? null : runners.parentOf(description, type);
        boolean isInGroup = group != null && hasMethod(type, text(group, "getDisplayName"));
        if (isInGroup) {
            method = text(group, "getDisplayName");
        } else if (!hasMethod(type, method)) {
            return new TestName(type.getName(), type.getName(), member);
        }
        TestName name = ofMethod(type, method);
        if (isInGroup) {
            name.addInvocation(JUnit4Runners.children(group).indexOf(description) + 1);
            name.properties.put("onlyByClass", "true");
        } else if (!isPlain) {
            name.addInvocation(row != null ? row : invocationNumber(name.toString(), member));
        }
        if (!isPlain) {
            name.properties.put("suffixed", "true");
            name.properties.put("member", member);
        }
        return name;
    }

    /** The tests of a class that JUnit could not make a runner for. Of invocations only the first can be named. */
    List<TestName> ofBrokenClass(Object description) throws ReflectiveOperationException {
        List<TestName> names = new ArrayList<>();
        Class<?> type = classOf(description);
        // JUnit reports in the same way, against a class of its own, that a filter left nothing to run.
        if (type == null || type.getName().startsWith("org.junit.")) {
            return names;
        }
        Object runWith = annotation(type, "org.junit.runner.RunWith");
        boolean hasRows = runWith != null && ((Class<?>) call(runWith, "value")).getName().equals("org.junit.runners.Parameterized");
        for (Method method : type.getMethods()) {
            if (annotation(method, "org.junit.Test") != null && annotation(method, "org.junit.Ignore") == null) {
                TestName name = ofMethod(type, method.getName());
                if (hasRows) {
                    name.addInvocation(1);
                    name.properties.put("suffixed", "true");
                }
                names.add(name);
            }
        }
        if (names.isEmpty()) {
            names.add(new TestName(type.getName(), type.getName(), text(description, "getMethodName")));
        }
        return names;
    }

    /** Null if what the description gives as its class is none. Its own {@code getTestClass} would initialise it. */
    Class<?> classOf(Object description) throws ReflectiveOperationException {
        String name = text(description, "getClassName");
        Class<?> owner = runners.ownerOf(description);
        Class<?> type = owner == null ? null : Reflection.findClass(name, owner.getClassLoader());
        type = type != null ? type : Reflection.findClass(name, Thread.currentThread().getContextClassLoader());
        return type != null ? type : Reflection.findClass(name, description.getClass().getClassLoader());
    }

    /** Such as a Cucumber scenario, which has its feature for a class. */
    private TestName ofNoMethod(Object description, String member) throws ReflectiveOperationException {
        String shown = text(description, "getDisplayName");
        String reportedClass = text(description, "getClassName");
        // JUnit takes the name apart at its last parenthesis, which is wrong if the feature has one, or is left out.
        String feature = runners.classlessRunnerName();
        boolean hasSteps = !JUnit4Runners.children(description).isEmpty();
        TestName name;
        if (feature != null && (hasSteps || shown.endsWith("(" + feature + ")"))) {
            name = new TestName(feature, feature, hasSteps ? shown : shown.substring(0, shown.length() - feature.length() - 2));
        } else {
            name = member == null ? new TestName(shown) : new TestName(reportedClass, reportedClass, member);
        }
        if (member != null && !hasSteps) {
            name.properties.put("reportedClass", reportedClass);
            name.properties.put("member", member);
        }
        Class<?> owner = runners.ownerOf(description);
        if (owner != null) {
            name.properties.put("class", owner.getName());
        }
        return name;
    }

    private TestName ofMethod(Class<?> type, String method) {
        TestName name = new TestName(type.getName(), type.getName(), method);
        name.setMethod(null, method, "");
        String suites = runners.suitesAround(type.getName());
        if (suites != null) {
            name.properties.put("within", suites + " " + type.getName());
        }
        return name;
    }

    private static boolean hasMethod(Class<?> type, String name) {
        for (Method method : type.getMethods()) {
            if (method.getName().equals(name)) {
                return true;
            }
        }
        return false;
    }

    private int invocationNumber(String method, String member) {
        AtomicInteger count = counts.computeIfAbsent(method, any -> new AtomicInteger());
        return numbers.computeIfAbsent(method + "\n" + member, any -> count.incrementAndGet());
    }
}

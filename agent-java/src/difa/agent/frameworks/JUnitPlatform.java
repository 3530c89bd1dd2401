package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Follows JUnit 5 and 6, and the other engines of their platform, by their {@code TestDescriptor}s. */
final class JUnitPlatform {
    private static final String SOURCES = "org.junit.platform.engine.support.descriptor.";
    private static final String JUPITER = "[engine:junit-jupiter]";

    private JUnitPlatform() {}

    static void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        // Jupiter makes the test's instance, and so runs its field initialisers, before it reports the start.
        boolean isPreparing = event.equals("platformPreparing");
        Object descriptor = isPreparing ? receiver : arguments[0];
        String id = call(descriptor, "getUniqueId").toString();
        // These have hooks of their own, which give the same names with the platform as without.
        if (id.contains("[engine:junit-vintage]/") || id.contains("[engine:testng]/")) {
            return;
        }
        RunningTest test = RunningTest.find(descriptor);
        if (isPreparing || event.equals("platformStarted")) {
            if (test == null) {
                start(descriptor, id);
            }
            return;
        }
        if (test != null) {
            test.end(event.equals("platformSkipped") ? DifaTests.SKIPPED : outcome(arguments[1]));
        }
        RunningTest.setScope(innermostClass(call(descriptor, "getParent")));
    }

    private static void start(Object descriptor, String id) throws ReflectiveOperationException {
        if (!is(descriptor, "isTest")) {
            RunningTest.setScope(innermostClass(descriptor));
            return;
        }
        List<Object> path = new ArrayList<>();
        for (Object node = descriptor; node != null; node = call(node, "getParent")) {
            path.add(0, node);
        }
        // A thread that waits in a fork-join pool may run a neighbour meanwhile.
        RunningTest outer = RunningTest.onThisThread();
        if (outer == null || outer.launch == path.get(0)) {
            RunningTest.begin(descriptor, path.get(0), name(path, id));
        }
    }

    private static int outcome(Object result) throws ReflectiveOperationException {
        String status = call(result, "getStatus").toString();
        return status.equals("SUCCESSFUL") ? DifaTests.PASS : status.equals("FAILED") ? DifaTests.FAIL : DifaTests.SKIPPED;
    }

    private static String innermostClass(Object descriptor) throws ReflectiveOperationException {
        for (Object node = descriptor; node != null; node = call(node, "getParent")) {
            Object source = source(node, "ClassSource");
            if (source != null && !text(segment(node), "getType").startsWith("dynamic")) {
                return text(source, "getClassName");
            }
        }
        return "";
    }

    /** {@code path} leads from the engine through classes to a method, and on through its invocations. */
    private static TestName name(List<Object> path, String id) throws ReflectiveOperationException {
        StringJoiner enclosing = new StringJoiner(" ");
        List<String> invocations = new ArrayList<>();
        String shownClass = null;
        Object method = null;
        for (Object node : path) {
            String type = text(segment(node), "getType");
            String value = text(segment(node), "getValue");
            if (method != null || value.startsWith("#")) {
                invocations.add(value.startsWith("#") ? value.substring(1) : value);
            } else if (source(node, "ClassSource") != null) {
                String name = text(source(node, "ClassSource"), "getClassName");
                shownClass = type.startsWith("nested-class") ? shownClass + "$" + value : name;
                enclosing.add(name);
            } else {
                method = source(node, "MethodSource");
            }
        }
        TestName name = method == null ? new TestName(id) : methodName(shownClass, method);
        if (method != null) {
            for (String invocation : invocations) {
                name.addInvocation(invocation);
            }
        } else if (shownClass != null) {
            name.properties.put("class", innermostClass(path.get(path.size() - 1)));
        }
        String testClass = name.properties.get("class");
        if (enclosing.length() > 0 && !enclosing.toString().equals(testClass)) {
            name.properties.put("within", enclosing.toString());
        }
        if (method == null || id.contains(JUPITER) && !(invocations.isEmpty() && testClass.equals(shownClass))) {
            // Without the suites that it ran in.
            name.properties.put("id", id.substring(id.lastIndexOf("[engine:")));
        }
        return name;
    }

    private static TestName methodName(String shownClass, Object source) throws ReflectiveOperationException {
        String testClass = text(source, "getClassName");
        String method = text(source, "getMethodName");
        String parameters = text(source, "getMethodParameterTypes");
        TestName name = new TestName(shownClass == null ? testClass : shownClass, testClass, method);
        name.setMethod(javaClass(source), method, parameters == null ? "" : parameters);
        return name;
    }

    private static Class<?> javaClass(Object methodSource) {
        try {
            // MethodSource.getJavaClass is missing before JUnit 5.7.
            return Class.forName(text(methodSource, "getClassName"), false, Thread.currentThread().getContextClassLoader());
        } catch (ReflectiveOperationException notVisible) {
            return null;
        }
    }

    private static Object source(Object descriptor, String kind) throws ReflectiveOperationException {
        Object source = call(descriptor, "getSource");
        return Reflection.isInstance(source, SOURCES + kind) ? source : null;
    }

    private static Object segment(Object descriptor) throws ReflectiveOperationException {
        List<?> segments = (List<?>) call(call(descriptor, "getUniqueId"), "getSegments");
        return segments.get(segments.size() - 1);
    }
}

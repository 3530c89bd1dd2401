package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/** Follows JUnit 4, and the JUnit 3 tests that it runs, by their {@code Description}s. */
final class JUnit4 {
    /** Which row of parameters, from 1, each of {@code Parameterized}'s runners has. Their names need not say. */
    private static final Map<Object, Integer> ROWS = Collections.synchronizedMap(new WeakHashMap<>());

    /** For other runners' invocations: by method, the number of each name, in the order seen. Guarded by itself. */
    private static final Map<String, Map<String, Integer>> INVOCATIONS = new HashMap<>();

    /** By class, the suites that it last ran in, outermost first. */
    private static final Map<String, String> SUITES = new ConcurrentHashMap<>();

    private JUnit4() {}

    static void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        switch (event) {
            case "junit4Entered":
                Object type = receiver == null ? arguments[0] : call(call(receiver, "getTestClass"), "getJavaClass");
                if (type instanceof Class) {
                    RunningTest.setScope(((Class<?>) type).getName());
                }
                break;
            case "junit4Left":
                RunningTest.setScope("");
                break;
            case "junit4SuiteChild":
                if (Reflection.isInstance(receiver, "org.junit.runners.Parameterized")) {
                    ROWS.put(arguments[0], ((List<?>) call(receiver, "getChildren")).indexOf(arguments[0]) + 1);
                } else if (call(call(receiver, "getTestClass"), "getJavaClass") != null) {
                    String suite = text(call(receiver, "getTestClass"), "getName");
                    String member = text(call(arguments[0], "getDescription"), "getClassName");
                    SUITES.put(member, SUITES.containsKey(suite) ? SUITES.get(suite) + " " + suite : suite);
                }
                break;
            case "junit4Preparing":
                // Before 4.13 the test's instance is made before the start is reported.
                start(call(receiver, "describeChild", arguments[0]), arguments[1], ROWS.get(receiver));
                break;
            case "junit4Started":
                start(arguments[0], receiver, null);
                break;
            case "junit4Failed":
            case "junit4Aborted":
                RunningTest troubled = RunningTest.find(call(arguments[0], "getDescription"));
                if (troubled != null && troubled.outcome != DifaTests.FAIL) {
                    troubled.outcome = event.equals("junit4Failed") ? DifaTests.FAIL : DifaTests.SKIPPED;
                }
                break;
            default:
                RunningTest over = RunningTest.find(arguments[0]);
                if (over != null) {
                    over.end(event.equals("junit4Ignored") ? DifaTests.SKIPPED : over.outcome);
                }
        }
    }

    private static void start(Object description, Object notifier, Integer row) throws ReflectiveOperationException {
        RunningTest outer = RunningTest.onThisThread();
        if (outer != null) {
            if (outer.launch != notifier || outer.key.equals(description)) {
                return;
            }
            // The runner threw, or reports this test under another description.
            outer.end(DifaTests.SKIPPED);
        }
        String member = text(description, "getMethodName");
        // JUnit makes up a test by this name to report a class that it cannot run.
        if (!"initializationError".equals(member)) {
            RunningTest.begin(description, notifier, name(description, member, row));
        }
    }

    private static TestName name(Object description, String member, Integer row) throws ReflectiveOperationException {
        Class<?> type = (Class<?>) call(description, "getTestClass");
        if (member == null) {
            return new TestName(text(description, "getDisplayName"));
        }
        String testClass = text(description, "getClassName");
        int end = 0;
        while (end < member.length() && member.charAt(end) != '[' && member.charAt(end) != '(') {
            end++;
        }
        String method = member.substring(0, end).trim();
        if (type != null && !hasMethod(type, method) || method.isEmpty()) {
            return new TestName(testClass, testClass, member);
        }
        TestName name = new TestName(testClass, testClass, method);
        name.setMethod(null, method, "");
        if (SUITES.containsKey(testClass)) {
            name.properties.put("within", SUITES.get(testClass) + " " + testClass);
        }
        if (!method.equals(member)) {
            name.addInvocation(row != null ? row : invocationNumber(name.toString(), member));
            name.properties.put("suffixed", "true");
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

    private static int invocationNumber(String method, String member) {
        synchronized (INVOCATIONS) {
            INVOCATIONS.putIfAbsent(method, new HashMap<>());
            Map<String, Integer> numbers = INVOCATIONS.get(method);
            numbers.putIfAbsent(member, numbers.size() + 1);
            return numbers.get(member);
        }
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/** The runners of JUnit 4 that are at work, which know what a test's description does not say. */
final class JUnit4Runners {
    /** The newest first. */
    private final Deque<Active> active = new ConcurrentLinkedDeque<>();

    /** The row, from 1, of the runner that {@code Parameterized} is starting on this thread. Its name need not say. */
    private final ThreadLocal<Integer> startingRow = new ThreadLocal<>();

    /** By class, the suites that it last ran in, outermost first. */
    private final Map<String, String> suites = new ConcurrentHashMap<>();

    static List<?> children(Object description) throws ReflectiveOperationException {
        return (List<?>) call(description, "getChildren");
    }

    boolean isIdle() {
        return active.isEmpty();
    }

    void noteMember(Object suite, Object member) throws ReflectiveOperationException {
        if (Reflection.isInstance(suite, "org.junit.runners.Parameterized")) {
            startingRow.set(((List<?>) call(suite, "getChildren")).indexOf(member) + 1);
        } else if (javaClass(suite) != null) {
            String name = javaClass(suite).getName();
            suites.put(text(call(member, "getDescription"), "getClassName"), suites.containsKey(name) ? suites.get(name) + " " + name : name);
        }
    }

    /** Returns the runner's class, or null if it has none. */
    Class<?> start(Object runner) throws ReflectiveOperationException {
        Active started = new Active(runner, javaClass(runner), startingRow.get());
        startingRow.remove();
        active.addFirst(started);
        return started.type;
    }

    void end() {
        Active runner = innermost();
        if (runner != null) {
            active.remove(runner);
        }
    }

    /** Null if it ran in none. */
    String suitesAround(String testClass) {
        return suites.get(testClass);
    }

    /** Null unless {@code Parameterized} made the runner. */
    Integer rowOf(Object runner) {
        Active found = find(runner);
        return found == null ? null : found.row;
    }

    Integer rowDescribedBy(Object description) throws ReflectiveOperationException {
        for (Active runner : active) {
            if (runner.row != null && runner.thread == Thread.currentThread() && call(runner.runner, "getDescription").equals(description)) {
                return runner.row;
            }
        }
        return null;
    }

    /** Each child of {@code group} in turn, and then null. */
    Object nextChild(Object runner, Object group) throws ReflectiveOperationException {
        Active found = find(runner);
        List<?> children = children(group);
        int taken = found == null ? 0 : found.childrenTaken.merge(group, 1, Integer::sum);
        return taken == 0 || taken > children.size() ? null : children.get(taken - 1);
    }

    /** The name of this thread's innermost runner if that has no class, as a Cucumber feature's has none; or null. */
    String classlessRunnerName() throws ReflectiveOperationException {
        Active runner = innermost();
        return runner == null || runner.type != null ? null : text(call(runner.runner, "getDescription"), "getDisplayName");
    }

    /** The class of the innermost runner that has one and holds the test; or null. */
    Class<?> ownerOf(Object description) throws ReflectiveOperationException {
        for (Active runner : active) {
            if (runner.type != null && runner.thread == Thread.currentThread()) {
                return runner.type;
            }
        }
        for (Active runner : active) {
            if (runner.type != null && parentOf(description, call(runner.runner, "getDescription")) != null) {
                return runner.type;
            }
        }
        return null;
    }

    /** The description that holds this one, as the runner of {@code type} tells it; or null. */
    Object parentOf(Object description, Class<?> type) throws ReflectiveOperationException {
        for (Active runner : active) {
            if (runner.type == type) {
                return parentOf(description, call(runner.runner, "getDescription"));
            }
        }
        return null;
    }

    private static Object parentOf(Object description, Object root) throws ReflectiveOperationException {
        List<?> children = children(root);
        Object parent = children.contains(description) ? root : null;
        for (int index = 0; parent == null && index < children.size(); index++) {
            parent = parentOf(description, children.get(index));
        }
        return parent;
    }

    private Active innermost() {
        return active.stream().filter(runner -> runner.thread == Thread.currentThread()).findFirst().orElse(null);
    }

    private Active find(Object runner) {
        return active.stream().filter(candidate -> candidate.runner == runner).findFirst().orElse(null);
    }

    /** Null if the runner has none. */
    static Class<?> javaClass(Object runner) throws ReflectiveOperationException {
        return (Class<?>) call(call(runner, "getTestClass"), "getJavaClass");
    }

    private static final class Active {
        final Object runner;
        final Class<?> type;
        final Integer row;
        final Thread thread = Thread.currentThread();
        final Map<Object, Integer> childrenTaken = new ConcurrentHashMap<>();

        Active(Object runner, Class<?> type, Integer row) {
            this.runner = runner;
            this.type = type;
            this.row = row;
        }
    }
}

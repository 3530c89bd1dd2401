package difa.agent.frameworks;

import static difa.agent.frameworks.JUnit4Runners.javaClass;
import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.isInstance;
import static difa.agent.frameworks.Reflection.text;

import java.lang.reflect.AnnotatedElement;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * Skips and orders the tests of JUnit 4's {@code ParentRunner}s. Subclasses run a child as they like, but all take their
 * children from one loop, to which we give another list. What is left out is reported as ignored.
 */
final class JUnit4Skipping implements Framework {
    private static final String PARENT = "org.junit.runners.ParentRunner";
    private static final String SUITE = "org.junit.runners.Suite";

    private final JUnit4Runners runners;
    private final JUnit4Names names;

    /** Set from the start of the loop over a runner's children until it has its list. */
    private final ThreadLocal<Object> notifierOfLoop = new ThreadLocal<>();

    JUnit4Skipping(JUnit4 follower) {
        runners = follower.runners;
        names = follower.names;
    }

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.instead(PARENT, "classBlock", "settingUp"),
                Hook.atStart(PARENT, "runChildren", "looping"),
                Hook.instead(PARENT, "getFilteredChildren", "listing"),
                Hook.atStart("org.junit.internal.builders.IgnoredClassRunner", "run", "ignoringClass"));
    }

    @Override
    public void hear(String event, Object runner, Object[] arguments) throws ReflectiveOperationException {
        if (RunningTest.hasLaunched(arguments[0])) {
            return;
        }
        if (event.equals("looping")) {
            notifierOfLoop.set(arguments[0]);
        } else {
            Choice.metAllOf(Choice.testClass(text(call(runner, "getDescription"), "getClassName")));
        }
    }

    @Override
    public Object replace(String event, Object runner, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("settingUp")) {
            // The children alone, without the class's set-up and rules, only report that they are ignored.
            return RunningTest.hasLaunched(arguments[0]) || needsSetUp(runner) ? null : call(runner, "childrenInvoker", arguments[0]);
        }
        Object notifier = notifierOfLoop.get();
        notifierOfLoop.remove();
        return notifier == null ? null : admitted(mayOrder(runner) ? bestFirst(childrenOf(runner)) : childrenOf(runner), notifier);
    }

    private boolean needsSetUp(Object runner) throws ReflectiveOperationException {
        List<String> candidates = new ArrayList<>();
        childrenOf(runner).forEach(child -> candidates.addAll(child.candidates));
        boolean isNeeded = Choice.needSetUp(candidates);
        Class<?> type = javaClass(runner);
        if (type != null && runners.rowOf(runner) == null && !isFiltered(runner)) {
            Choice.metAllOf(Choice.testClass(type.getName()));
        }
        return isNeeded;
    }

    private static boolean isFiltered(Object runner) throws ReflectiveOperationException {
        Collection<?> kept = (Collection<?>) call(runner, "getFilteredChildren");
        boolean isFiltered = kept.size() != ((List<?>) call(runner, "getChildren")).size()
                || isFeature(runner) && Choice.isAnySet("cucumber.filter", "cucumber.features", "cucumber.options");
        for (Object child : kept) {
            isFiltered = isFiltered || isInstance(child, PARENT) && isFiltered(child);
        }
        return isFiltered;
    }

    /** An order that the user has asked for stands, as does that of a suite's members or of rows. */
    private static boolean mayOrder(Object runner) throws ReflectiveOperationException {
        Class<?> type = javaClass(runner);
        if (isInstance(runner, SUITE) || type == null) {
            return type == null && !isFeature(runner);
        }
        return !Reflection.isMarked(type, "org.junit.FixMethodOrder", "org.junit.runner.OrderWith");
    }

    /** As in Cucumber, where its children are tests even if they have steps for children. */
    private static boolean isFeature(Object runner) throws ReflectiveOperationException {
        return javaClass(runner) == null && !isInstance(runner, SUITE);
    }

    private static List<Child> bestFirst(List<Child> children) {
        return Choice.bestFirst(children, children.stream().mapToInt(child -> Choice.rank(child.candidates)).toArray());
    }

    /** It asks about each child only when the loop comes to it. */
    private static List<Object> admitted(List<Child> children, Object notifier) {
        return new AbstractList<Object>() {
            @Override
            public Iterator<Object> iterator() {
                return children.stream().filter(child -> child.runs(notifier)).map(child -> child.child).iterator();
            }

            @Override
            public Object get(int index) {
                return children.get(index).child;
            }

            @Override
            public int size() {
                return children.size();
            }
        };
    }

    /** The runner must be among the active ones, as names depend on those. */
    private List<Child> childrenOf(Object runner) throws ReflectiveOperationException {
        // JUnitParams lists a method once for each of its rows, and tells them apart by counting.
        Map<Object, Child> described = new IdentityHashMap<>();
        List<Child> children = new ArrayList<>();
        for (Object child : (Collection<?>) call(runner, "getFilteredChildren")) {
            if (!described.containsKey(child)) {
                described.put(child, describe(runner, child));
            }
            children.add(described.get(child));
        }
        return children;
    }

    private Child describe(Object runner, Object member) throws ReflectiveOperationException {
        Child child = new Child(member);
        if (isInstance(member, PARENT) && !isFeature(runner)) {
            if (isInstance(runner, SUITE)) {
                runners.noteMember(runner, member);
            }
            runners.start(member);
            try {
                childrenOf(member).forEach(inner -> child.candidates.addAll(inner.candidates));
            } finally {
                runners.end();
            }
            return child;
        }
        Object description = call(runner, isInstance(runner, "junitparams.JUnitParamsRunner") ? "describeMethod" : "describeChild", member);
        boolean isIgnored = isInstance(member, "org.junit.internal.builders.IgnoredClassRunner")
                || isInstance(member, "org.junit.runners.model.FrameworkMethod")
                        && Reflection.annotation((AnnotatedElement) call(member, "getMethod"), "org.junit.Ignore") != null;
        for (Object test : isFeature(runner) ? Arrays.asList(description) : leaves(description)) {
            TestName name = names.of(test, runners.rowOf(runner));
            child.candidates.add(isIgnored ? Choice.disabled(name.stem()) : Choice.test(name));
            // A class that JUnit cannot run must get to say so.
            if (!isIgnored && !isInstance(member, "org.junit.internal.runners.ErrorReportingRunner")) {
                child.descriptions.add(test);
                child.names.add(name);
            }
        }
        return child;
    }

    static List<Object> leaves(Object description) throws ReflectiveOperationException {
        List<Object> leaves = new ArrayList<>();
        for (Object child : JUnit4Runners.children(description)) {
            leaves.addAll(leaves(child));
        }
        return leaves.isEmpty() ? Arrays.asList(description) : leaves;
    }

    private static final class Child {
        final Object child;
        final List<String> candidates = new ArrayList<>();

        // The tests that we skip with it. There are none if it sees to that itself.
        final List<Object> descriptions = new ArrayList<>();
        final List<TestName> names = new ArrayList<>();

        private Boolean runs;

        Child(Object child) {
            this.child = child;
        }

        boolean runs(Object notifier) {
            if (runs == null) {
                // Another kind of runner may skip some of its tests, so it spends no budget yet.
                boolean isRunner = isInstance(child, "org.junit.runner.Runner");
                runs = names.isEmpty() || (isRunner ? Choice.rank(candidates) != Choice.SKIP : names.stream().anyMatch(Choice::admits));
                try {
                    for (int index = 0; !runs && index < descriptions.size(); index++) {
                        call(notifier, "fireTestIgnored", descriptions.get(index));
                    }
                } catch (ReflectiveOperationException failure) {
                    Frameworks.report(PARENT + ".runChildren", failure);
                }
            }
            return runs;
        }
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.read;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Skips and orders the tests of the JUnit Platform's hierarchical engines, such as Jupiter and Spock. Each of their nodes,
 * also one that is registered while tests run, is executed by a task. We report a node as skipped in its task's place, so
 * that no tool finds a module or a suite empty.
 */
final class PlatformSkipping implements Framework {
    private static final String HIERARCHY = "org.junit.platform.engine.support.hierarchical.";
    private static final String REASON = "skipped by difa-profile";

    /** By unique id. */
    private final Map<String, String> names = new ConcurrentHashMap<>();

    /** By the unique id of a running node that makes invocations: the candidates that are all met once it has passed. */
    private final Map<String, Set<String>> unfinished = new ConcurrentHashMap<>();

    private volatile boolean hasMethodOrder;
    private volatile boolean hasClassOrder;
    private volatile boolean mayRunDisabled;

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart(HIERARCHY + "HierarchicalTestEngine", "execute", "configured"),
                Hook.instead(HIERARCHY + "NodeTestTask", "execute", "executing"),
                Hook.atStart(JUnitPlatform.LISTENER, "executionFinished", "finished"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("finished")) {
            Set<String> candidates = unfinished.remove(new PlatformNode(arguments[0]).id);
            if (candidates != null && call(arguments[1], "getStatus").toString().equals("SUCCESSFUL")) {
                candidates.forEach(Choice::metAllOf);
            }
        } else if (!RunningTest.hasLaunched(null)) {
            Object parameters = call(arguments[0], "getConfigurationParameters");
            hasMethodOrder = call(parameters, "get", "junit.jupiter.testmethod.order.default") != null;
            hasClassOrder = call(parameters, "get", "junit.jupiter.testclass.order.default") != null;
            mayRunDisabled = call(parameters, "get", "junit.jupiter.conditions.deactivate") != null;
            names.clear();
        }
    }

    @Override
    public Object replace(String event, Object task, Object[] arguments) throws ReflectiveOperationException {
        PlatformNode node = new PlatformNode(read(task, "testDescriptor"));
        PlatformNode parent = node.parent();
        boolean isPartOfTest = RunningTest.hasLaunched(node.root()) || parent != null && RunningTest.find(parent.id) != null;
        if (isPartOfTest || runs(node, parent)) {
            return null;
        }
        call(read(read(task, "taskContext"), "listener"), "executionSkipped", node.descriptor, REASON);
        return task;
    }

    private boolean runs(PlatformNode node, PlatformNode parent) throws ReflectiveOperationException {
        if (isInStepwiseSpec(parent)) {
            return true;
        }
        if (isDisabled(node)) {
            // Jupiter will skip it with the author's reason.
            rank(node);
            return true;
        }
        if (node.isTest()) {
            noteInClassTemplate(node, parent);
            return Choice.admits(name(node));
        }
        List<PlatformNode> children = node.children();
        if (children.isEmpty()) {
            return enters(node);
        }
        int[] ranks = ranks(children);
        if (mayOrder(node)) {
            reorder(node, Choice.bestFirst(children, ranks));
        }
        return node.kind().equals("engine") || Arrays.stream(ranks).anyMatch(rank -> rank != Choice.SKIP);
    }

    /** For a node whose tests are known only once it runs. */
    private boolean enters(PlatformNode node) throws ReflectiveOperationException {
        if (rank(node) == Choice.SKIP) {
            return false;
        }
        if ((isTemplate(node) || node.kind().endsWith("class-template")) && !isFiltered(node)) {
            Set<String> candidates = ConcurrentHashMap.newKeySet();
            if (isTemplate(node)) {
                candidates.add(Choice.invocations(name(node)));
            }
            unfinished.put(node.id, candidates);
        }
        return true;
    }

    /** The invocations of a class template are those of each method in it. */
    private void noteInClassTemplate(PlatformNode test, PlatformNode parent) throws ReflectiveOperationException {
        if (parent != null && parent.kind().equals("class-template-invocation") && parent.parent().kind().equals("class-template")) {
            Set<String> candidates = unfinished.get(parent.parent().id);
            if (candidates != null) {
                candidates.add(Choice.invocations(test.name().stem()));
            }
        }
    }

    private int rank(PlatformNode node) throws ReflectiveOperationException {
        return ranks(Collections.singletonList(node))[0];
    }

    /** With one question for them all. */
    private int[] ranks(List<PlatformNode> nodes) throws ReflectiveOperationException {
        List<String> candidates = new ArrayList<>();
        int[] ranks = new int[nodes.size()];
        int[] starts = new int[nodes.size() + 1];
        for (int index = 0; index < ranks.length; index++) {
            ranks[index] = collect(nodes.get(index), isDisabled(nodes.get(index)), candidates) ? Choice.LAST : Choice.SKIP;
            starts[index + 1] = candidates.size();
        }
        int[] answers = Choice.ranks(candidates);
        Arrays.setAll(ranks, index -> Arrays.stream(answers, starts[index], starts[index + 1]).reduce(ranks[index], Choice::better));
        return ranks;
    }

    /** Returns whether the node holds one that must run, whatever the ranks of the candidates. */
    private boolean collect(PlatformNode node, boolean isDisabled, List<String> candidates) throws ReflectiveOperationException {
        if (node.isTest() || isTemplate(node)) {
            String name = name(node);
            candidates.add(isDisabled ? Choice.disabled(name) : node.isTest() ? Choice.test(name) : Choice.invocations(name));
            if (node.isTest()) {
                noteInClassTemplate(node, node.parent());
                return false;
            }
            // A suite fails if it finds no test, and finds an invocation only once that is made.
            return !isDisabled && isInSuite(node) && !holdsTest(new PlatformNode(node.root()));
        }
        boolean mustRun = node.children().isEmpty() && !isDisabled;
        for (PlatformNode child : node.children()) {
            mustRun |= collect(child, isDisabled || isDisabled(child), candidates);
        }
        return mustRun;
    }

    private String name(PlatformNode node) throws ReflectiveOperationException {
        String name = names.get(node.id);
        if (name == null) {
            name = node.name().toString();
            names.put(node.id, name);
        }
        return name;
    }

    private boolean isDisabled(PlatformNode node) throws ReflectiveOperationException {
        return !mayRunDisabled && !node.kind().endsWith("invocation") && node.isDisabled();
    }

    /** A method that makes invocations or dynamic tests. */
    private static boolean isTemplate(PlatformNode node) throws ReflectiveOperationException {
        return node.isMethod() && !node.isTest() && node.children().isEmpty() && !node.kind().startsWith("dynamic");
    }

    /** Whether the user, or a tool that tries failures again, has selected only some of its invocations. */
    private static boolean isFiltered(PlatformNode node) throws ReflectiveOperationException {
        if (!Reflection.isInstance(node.descriptor, "org.junit.jupiter.engine.descriptor.Filterable")) {
            return false;
        }
        Object filter = call(node.descriptor, "getDynamicDescendantFilter");
        for (Field field : filter.getClass().getDeclaredFields()) {
            if (field.getType() == Set.class && !Collections.emptySet().equals(read(filter, field.getName()))) {
                return true;
            }
        }
        return false;
    }

    private static boolean isInSuite(PlatformNode node) {
        return !node.id.equals(PlatformNode.withoutSuites(node.id));
    }

    private static boolean holdsTest(PlatformNode node) throws ReflectiveOperationException {
        boolean holds = node.isTest();
        for (PlatformNode child : node.children()) {
            holds = holds || holdsTest(child);
        }
        return holds;
    }

    /** Each feature of such a spec goes on from the one before, so all run or none. */
    private static boolean isInStepwiseSpec(PlatformNode parent) throws ReflectiveOperationException {
        return parent != null && parent.isOfEngine("spock") && isMarked(parent, "spock.lang.Stepwise");
    }

    /** An order that the user has asked for stands. */
    private boolean mayOrder(PlatformNode node) throws ReflectiveOperationException {
        boolean isJupiter = node.isOfEngine("junit-jupiter");
        if (node.kind().equals("engine")) {
            return !isInSuite(node) && (isJupiter && !hasClassOrder || node.isOfEngine("spock"));
        }
        return isJupiter && !hasMethodOrder && !hasClassOrder
                && !isMarked(node, "org.junit.jupiter.api.TestMethodOrder", "org.junit.jupiter.api.TestClassOrder");
    }

    private static boolean isMarked(PlatformNode node, String... annotations) throws ReflectiveOperationException {
        Class<?> type = Reflection.findClass(node.innermostClass(), Thread.currentThread().getContextClassLoader());
        return type != null && Reflection.isMarked(type, annotations);
    }

    /** Methods stay ahead of nested classes, as Jupiter has them and reporters expect. */
    private static void reorder(PlatformNode node, List<PlatformNode> children) throws ReflectiveOperationException {
        children.sort(Comparator.comparing(child -> child.id.substring(node.id.length()).startsWith("/[nested-class")));
        for (PlatformNode child : children) {
            call(node.descriptor, "removeChild", child.descriptor);
            call(node.descriptor, "addChild", child.descriptor);
        }
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells each test which of the JUnit Platform's suites hold it, since a selection may leave none of them empty. It reads
 * the plan, as the run of a test that the store keeps may be one outside any suite.
 */
final class PlatformSuites implements Framework {
    /** By {@code class#method}. */
    private final Map<String, Set<String>> suites = new ConcurrentHashMap<>();

    /** The suites whose every test the plan also has outside any suite. */
    private final Set<String> repeating = ConcurrentHashMap.newKeySet();

    @Override
    public List<Hook> hooks() {
        return Collections.singletonList(Hook.atStart(JUnitPlatform.LISTENER, "<init>", "planned"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        Collection<?> engines = (Collection<?>) call(arguments[0], "getRoots");
        for (Object engine : engines) {
            if (text(engine, "getUniqueId").equals("[engine:junit-platform-suite]")) {
                readPlan(arguments[0], engines, (Collection<?>) call(arguments[0], "getDescendants", engine));
            }
        }
    }

    @Override
    public void describe(TestName test) {
        String testClass = test.properties.getOrDefault("class", "");
        Set<String> around = new TreeSet<>(suites.getOrDefault(testClass + "#" + test.properties.get("method"), Collections.emptySet()));
        if (!around.isEmpty()) {
            test.properties.put("suites", String.join("\n", around));
        }
        around.retainAll(repeating);
        if (!around.isEmpty()) {
            test.properties.put("repeatingSuites", String.join("\n", around));
        }
    }

    private void readPlan(Object plan, Collection<?> engines, Collection<?> inSuites) throws ReflectiveOperationException {
        if (inSuites.isEmpty()) {
            return;
        }
        Set<String> planned = new HashSet<>();
        for (Object engine : engines) {
            for (Object node : (Collection<?>) call(plan, "getDescendants", engine)) {
                planned.add(text(node, "getUniqueId"));
            }
        }
        Pattern suiteSegment = Pattern.compile("\\[suite:([^\\]]+)\\]");
        Map<String, Boolean> isRepeating = new HashMap<>();
        for (Object node : inSuites) {
            String id = text(node, "getUniqueId");
            List<String> around = new ArrayList<>();
            for (Matcher matcher = suiteSegment.matcher(id); matcher.find(); ) {
                around.add(matcher.group(1));
            }
            Object method = PlatformNode.sourceOf(node, "MethodSource");
            if (method != null) {
                String key = text(method, "getClassName") + "#" + text(method, "getMethodName");
                suites.computeIfAbsent(key, any -> new ConcurrentSkipListSet<>()).addAll(around);
            }
            if (method != null || is(node, "isTest")) {
                // A build tool can leave out a suite that it finds itself, but not one within another.
                boolean repeats = around.size() == 1 && planned.contains(PlatformNode.withoutSuites(id));
                around.forEach(suite -> isRepeating.merge(suite, repeats, Boolean::logicalAnd));
            }
        }
        isRepeating.values().removeIf(repeats -> !repeats);
        repeating.addAll(isRepeating.keySet());
    }
}

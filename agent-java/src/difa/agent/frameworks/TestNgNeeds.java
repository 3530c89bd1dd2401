package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the {@code ITestNGMethod}s that must run, with all their invocations, if the chosen ones do. */
final class TestNgNeeds {
    private TestNgNeeds() {}

    /** TestNG refuses to run a method without those that it depends on, which it finds by regular expressions. */
    static Set<Object> prerequisites(Object[] methods, Collection<Object> chosen) throws ReflectiveOperationException {
        Set<Object> needed = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> dependents = new ArrayList<>(chosen);
        for (int index = 0; index < dependents.size(); index++) {
            Object dependent = dependents.get(index);
            String[] groups = (String[]) call(dependent, "getGroupsDependedUpon");
            String[] names = (String[]) call(dependent, "getMethodsDependedUpon");
            for (int at = 0; groups.length + names.length > 0 && at < methods.length; at++) {
                Object other = methods[at];
                if ((isInGroups(other, groups) || isNamed(other, names, dependent)) && needed.add(other)) {
                    dependents.add(other);
                }
            }
        }
        return needed;
    }

    static boolean dependsOnOthers(Object method) throws ReflectiveOperationException {
        return ((String[]) call(method, "getGroupsDependedUpon")).length + ((String[]) call(method, "getMethodsDependedUpon")).length > 0;
    }

    /** A group's tear-down, or one that is {@code lastTimeOnly}, waits for the last invocation. */
    static List<Object> countedByTearDown(Object[] methods, Collection<Object> chosen) throws ReflectiveOperationException {
        boolean hasGroupTearDown = false;
        for (Object method : methods) {
            hasGroupTearDown |= ((Object[]) call(call(method, "getTestClass"), "getAfterGroupsMethods")).length > 0;
        }
        List<Object> counted = new ArrayList<>();
        for (Object method : chosen) {
            boolean isCounted = hasGroupTearDown && ((String[]) call(method, "getGroups")).length > 0;
            for (Object tearDown : (Object[]) call(call(method, "getTestClass"), "getAfterTestMethods")) {
                isCounted |= is(tearDown, "isLastTimeOnly");
            }
            if (isCounted) {
                counted.add(method);
            }
        }
        return counted;
    }

    private static boolean isInGroups(Object method, String[] patterns) throws ReflectiveOperationException {
        String[] groups = (String[]) call(method, "getGroups");
        return Arrays.stream(patterns).anyMatch(pattern -> Arrays.stream(groups).anyMatch(group -> matches(pattern, group)));
    }

    /** A pattern may name the method alone, or with any class that has it, or with one whose method it overrides. */
    private static boolean isNamed(Object method, String[] patterns, Object dependent) throws ReflectiveOperationException {
        String name = text(method, "getMethodName");
        Class<?> type = TestNgNames.testClass(method);
        boolean isOwn = type == TestNgNames.testClass(dependent);
        return Arrays.stream(patterns).anyMatch(pattern -> isOwn && (matches(pattern, name) || pattern.endsWith("." + name))
                || Reflection.supertypes(type).stream().anyMatch(owner -> matches(pattern, owner.getName() + "." + name)));
    }

    /** TestNG takes {@code $} for the mark of a nested class, unless it ends the pattern. */
    private static boolean matches(String pattern, String text) {
        return pattern.equals(text) || Pattern.matches(pattern.replaceAll("(?<!\\\\)\\$(?=.)", "\\\\\\$"), text);
    }
}

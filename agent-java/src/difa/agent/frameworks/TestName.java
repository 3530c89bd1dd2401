package difa.agent.frameworks;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** A test's name, and the properties by which a build tool can select it later. */
final class TestName {
    private static final ClassValue<Set<String>> OVERLOADED = new ClassValue<Set<String>>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            return findOverloaded(type);
        }
    };

    final Map<String, String> properties = new LinkedHashMap<>();

    private final StringBuilder text = new StringBuilder();
    private String stem;

    /** A test that is no method. */
    TestName(String name) {
        text.append(DifaTests.withoutSecrets(name));
    }

    /** {@code shownClass} differs from {@code testClass} for a nested class that is inherited. */
    TestName(String shownClass, String testClass, String member) {
        String module = DifaNative.module(moduleFolder());
        if (module != null) {
            properties.put("module", module);
            text.append(DifaNative.isInOtherModule(shownClass, module) ? module + ":" : "");
        }
        text.append(shownClass).append('#').append(member.chars().allMatch(Character::isJavaIdentifierPart) ? member : DifaTests.withoutSecrets(member));
        properties.put("class", testClass);
    }

    /** Says that the test is this method of {@code type}, which may be null if it is not known. */
    void setMethod(Class<?> type, String method, String parameterTypes) {
        String parameters = parameterTypes.replace(" ", "");
        properties.put("method", method);
        if (!parameters.isEmpty()) {
            properties.put("parameters", parameters);
        }
        if (type != null && OVERLOADED.get(type).contains(method)) {
            text.append('(').append(parameters).append(')');
        }
    }

    /** The name without the numbers of invocations. */
    String stem() {
        return stem != null ? stem : text.toString();
    }

    void addInvocation(Object number) {
        stem = stem();
        text.append('[').append(number).append(']');
    }

    @Override
    public String toString() {
        return text.toString();
    }

    /** Surefire sets {@code basedir} also when it runs every module in Maven's own JVM. */
    static String moduleFolder() {
        return DifaInputs.ownProperty("basedir", "user.dir");
    }

    static String parameterTypes(Method method) {
        StringJoiner types = new StringJoiner(",");
        for (Class<?> type : method.getParameterTypes()) {
            types.add(type.getName());
        }
        return types.toString();
    }

    /** Asks the class and not the run, so that a name stays the same when only some tests run. */
    private static Set<String> findOverloaded(Class<?> testClass) {
        Map<String, List<Method>> byName = new HashMap<>();
        for (Class<?> type : Reflection.supertypes(testClass)) {
            for (Method method : type.getDeclaredMethods()) {
                byName.computeIfAbsent(method.getName(), name -> new ArrayList<>()).add(method);
            }
        }
        byName.values().removeIf(methods -> methods.size() < 2 || methods.stream()
                .filter(method -> !method.isBridge() && marksTest(method, new HashSet<>())).map(TestName::parameterTypes).distinct().count() < 2);
        return new HashSet<>(byName.keySet());
    }

    private static boolean marksTest(AnnotatedElement element, Set<Class<?>> seen) {
        for (Annotation annotation : element.getDeclaredAnnotations()) {
            Class<?> type = annotation.annotationType();
            if (type.getName().equals("org.junit.platform.commons.annotation.Testable")
                    || type.getName().equals("org.testng.annotations.Test")
                    || seen.add(type) && marksTest(type, seen)) {
                return true;
            }
        }
        return false;
    }
}

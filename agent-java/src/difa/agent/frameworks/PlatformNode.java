package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.text;

import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;

/** A {@code TestDescriptor} of the JUnit Platform: an engine, a class, a method, an invocation or whatever an engine has. */
final class PlatformNode {
    private static final String SOURCES = "org.junit.platform.engine.support.descriptor.";

    final String id;
    final Object descriptor;

    PlatformNode(Object descriptor) throws ReflectiveOperationException {
        this.descriptor = descriptor;
        id = call(descriptor, "getUniqueId").toString();
    }

    static String withoutSuites(String id) {
        return id.substring(id.lastIndexOf("[engine:"));
    }

    /** Of a descriptor or an identifier; null if it has none of this kind. */
    static Object sourceOf(Object node, String kind) throws ReflectiveOperationException {
        Object source = call(node, "getSource");
        return Reflection.isInstance(source, SOURCES + kind) ? source : null;
    }

    boolean isOfEngine(String engine) {
        return withoutSuites(id).startsWith("[engine:" + engine + "]");
    }

    /** Spock says of a data-driven feature that it is a test as well as the container of its iterations. */
    boolean isTest() throws ReflectiveOperationException {
        return is(descriptor, "isTest") && !(is(descriptor, "isContainer") && (is(descriptor, "mayRegisterTests") || !children().isEmpty()));
    }

    boolean isMethod() throws ReflectiveOperationException {
        return sourceOf(descriptor, "MethodSource") != null;
    }

    /** Such as {@code class}, {@code test-template} or {@code dynamic-container}. */
    String kind() throws ReflectiveOperationException {
        return text(lastSegment(descriptor), "getType");
    }

    /** As far as Jupiter's annotation tells. */
    boolean isDisabled() throws ReflectiveOperationException {
        String descriptors = "org.junit.jupiter.engine.descriptor.";
        boolean isMethod = Reflection.isInstance(descriptor, descriptors + "MethodBasedTestDescriptor");
        if (!isMethod && !Reflection.isInstance(descriptor, descriptors + "ClassBasedTestDescriptor")) {
            return false;
        }
        Object element = call(descriptor, isMethod ? "getTestMethod" : "getTestClass");
        return Reflection.annotation((AnnotatedElement) element, "org.junit.jupiter.api.Disabled") != null;
    }

    /** Null for an engine. */
    PlatformNode parent() throws ReflectiveOperationException {
        Object parent = call(descriptor, "getParent");
        return parent == null ? null : new PlatformNode(parent);
    }

    List<PlatformNode> children() throws ReflectiveOperationException {
        List<PlatformNode> children = new ArrayList<>();
        for (Object child : ((Collection<?>) call(descriptor, "getChildren")).toArray()) {
            children.add(new PlatformNode(child));
        }
        return children;
    }

    /** The same object for all the nodes of one engine in one launch. */
    Object root() throws ReflectiveOperationException {
        return ancestry().get(0);
    }

    /** The values of the id's segments below the engine. */
    List<String> path() throws ReflectiveOperationException {
        List<String> values = new ArrayList<>();
        for (Object segment : segments(descriptor)) {
            values.add(text(segment, "getValue"));
            if (text(segment, "getType").equals("engine")) {
                values.clear();
            }
        }
        return values;
    }

    /** Empty if there is none. */
    String innermostClass() throws ReflectiveOperationException {
        for (Object node = descriptor; node != null; node = call(node, "getParent")) {
            Object source = sourceOf(node, "ClassSource");
            if (source != null && !text(lastSegment(node), "getType").startsWith("dynamic")) {
                return text(source, "getClassName");
            }
        }
        return "";
    }

    /** The way from the engine leads through classes to a method, and on through its invocations. */
    TestName name() throws ReflectiveOperationException {
        if (isOfEngine("kotest") && path().size() > 1) {
            return Kotest.name(path());
        }
        StringJoiner enclosing = new StringJoiner(" ");
        List<Object> invocations = new ArrayList<>();
        String shownClass = null;
        Object method = null;
        for (Object node : ancestry()) {
            String type = text(lastSegment(node), "getType");
            String value = text(lastSegment(node), "getValue");
            if (method != null || value.startsWith("#")) {
                invocations.add(invocationNumber(type, value));
            } else if (sourceOf(node, "ClassSource") != null) {
                String name = text(sourceOf(node, "ClassSource"), "getClassName");
                shownClass = type.startsWith("nested-class") ? shownClass + "$" + value : name;
                enclosing.add(name);
            } else {
                method = sourceOf(node, "MethodSource");
            }
        }
        TestName name = method == null ? new TestName(id) : methodName(shownClass, method);
        if (method != null) {
            invocations.forEach(name::addInvocation);
        } else if (shownClass != null) {
            name.properties.put("class", innermostClass());
        }
        String testClass = name.properties.get("class");
        if (enclosing.length() > 0 && !enclosing.toString().equals(testClass)) {
            name.properties.put("within", enclosing.toString());
        }
        // The launcher cannot read a method selector with all that a feature's name may hold.
        if (method == null || isOfEngine("spock") || isOfEngine("junit-jupiter") && !(invocations.isEmpty() && testClass.equals(shownClass))) {
            name.properties.put("id", withoutSuites(id));
        }
        return name;
    }

    /** Jupiter counts from 1, and Spock from 0. */
    private Object invocationNumber(String type, String value) {
        if (isOfEngine("spock") && type.equals("iteration")) {
            return Integer.parseInt(value) + 1;
        }
        return value.startsWith("#") ? value.substring(1) : value;
    }

    private static TestName methodName(String shownClass, Object source) throws ReflectiveOperationException {
        String testClass = text(source, "getClassName");
        String method = text(source, "getMethodName");
        String parameters = text(source, "getMethodParameterTypes");
        TestName name = new TestName(shownClass == null ? testClass : shownClass, testClass, method);
        // MethodSource.getJavaClass is missing before JUnit 5.7.
        name.setMethod(Reflection.findClass(testClass, Thread.currentThread().getContextClassLoader()), method, parameters == null ? "" : parameters);
        return name;
    }

    private List<Object> ancestry() throws ReflectiveOperationException {
        List<Object> nodes = new ArrayList<>();
        for (Object node = descriptor; node != null; node = call(node, "getParent")) {
            nodes.add(0, node);
        }
        return nodes;
    }

    private static List<?> segments(Object descriptor) throws ReflectiveOperationException {
        return (List<?>) call(call(descriptor, "getUniqueId"), "getSegments");
    }

    private static Object lastSegment(Object descriptor) throws ReflectiveOperationException {
        List<?> segments = segments(descriptor);
        return segments.get(segments.size() - 1);
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import difa.agent.Modules;
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * All that decides which tests an execution of Surefire finds, and how it starts their JVM. It takes every parameter as
 * Maven has filled it in, so it need not know what each means, nor whether a POM, a profile or the command gave it.
 */
final class SurefireSettings {
    private static final String[] CLASS_PATH_PARAMETERS = {"classesDirectory", "testClassesDirectory", "additionalClasspathElements"};
    private static final String[] JVM_VARIABLES = {"JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
    private static final String[] JVM_PROPERTIES = {"java.home", "java.runtime.version", "user.language", "user.country", "native.encoding"};

    final StringBuilder text = new StringBuilder();

    /** Files and folders whose contents count too. */
    final List<String> files = new ArrayList<>();

    /** False where the tests get a JDK other than Maven's. */
    final boolean areComplete;

    SurefireSettings(Object mojo) throws ReflectiveOperationException {
        areComplete = call(mojo, "getJvm") == null && Reflection.read(mojo, "toolchain") == null;
        parameters(mojo).forEach(this::add);
        Object project = call(mojo, "getProject");
        for (Object element : (List<?>) call(project, "getTestClasspathElements")) {
            files.add(element.toString());
        }
        // Failsafe takes the module's jar for its classes, unless it is told of others.
        if (text(mojo, "getPluginName").equals("failsafe") && call(call(project, "getArtifact"), "getFile") != null && Reflection.read(mojo, "classesDirectory") == null) {
            files.add(call(call(project, "getArtifact"), "getFile").toString());
        }
        add("userProperties", call(call(mojo, "getSession"), "getUserProperties"));
        addLateProperties(text(mojo, "getArgLine"), new TreeMap<>((Map<?, ?>) call(project, "getProperties")));
        Arrays.stream(JVM_VARIABLES).forEach(name -> add(name, System.getenv(name)));
        Arrays.stream(JVM_PROPERTIES).forEach(name -> add(name, System.getProperty(name)));
    }

    /** By name. */
    static Map<String, Object> parameters(Object mojo) throws IllegalAccessException {
        Map<String, Object> parameters = new TreeMap<>();
        for (Class<?> type = mojo.getClass(); type.getName().matches("org.apache.maven.plugin.(surefire|failsafe).*"); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    parameters.put(field.getName(), Modules.makeAccessible(field).get(mojo));
                }
            }
        }
        return parameters;
    }

    /** Surefire fills these into its {@code argLine} at the last moment, and one may name another. */
    private void addLateProperties(Object line, Map<?, ?> unused) {
        for (Object name : unused.keySet().toArray()) {
            if (unused.containsKey(name) && String.valueOf(line).contains("{" + name + "}")) {
                Object value = unused.remove(name);
                add("projectProperties." + name, value);
                addLateProperties(value, unused);
            }
        }
    }

    /** Maven's own components are left out. */
    private void add(String name, Object value) {
        if (value instanceof Map) {
            Map<String, Object> sorted = new TreeMap<>();
            ((Map<?, ?>) value).forEach((key, item) -> sorted.put(String.valueOf(key), item));
            sorted.forEach((key, item) -> add(name + "." + key, item));
        } else if (value instanceof Collection || value instanceof Object[]) {
            for (Object item : value instanceof Collection ? ((Collection<?>) value).toArray() : (Object[]) value) {
                add(name, item);
            }
        } else if (value instanceof String || value instanceof Number || value instanceof Boolean || value instanceof File
                || Reflection.isInstance(value, "org.apache.maven.artifact.Artifact")
                || Reflection.isInstance(value, "org.apache.maven.model.Dependency")) {
            text.append(name).append('=').append(value).append('\n');
            if (value instanceof File && ((File) value).isFile() && !name.equals("summaryFile") || Arrays.asList(CLASS_PATH_PARAMETERS).contains(name)) {
                files.add(value.toString());
            }
        }
    }
}

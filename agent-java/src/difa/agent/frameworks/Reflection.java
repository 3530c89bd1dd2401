package difa.agent.frameworks;

import difa.agent.Modules;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Calls the frameworks, whose classes the agent's own class loader may not see. */
final class Reflection {
    /** Each class holds its own, so none is kept alive from here. */
    private static final ClassValue<Map<String, Method>> METHODS = new ClassValue<Map<String, Method>>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private static final ClassValue<Map<String, Field>> FIELDS = new ClassValue<Map<String, Field>>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private static final ClassValue<Set<String>> SUPERTYPE_NAMES = new ClassValue<Set<String>>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            Set<String> names = new HashSet<>();
            for (Class<?> supertype : supertypes(type)) {
                names.add(supertype.getName());
            }
            return names;
        }
    };

    private Reflection() {}

    /** An {@code Optional} result is unwrapped, to null if it is empty. */
    static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        Map<String, Method> known = METHODS.get(target.getClass());
        Method method = known.get(name);
        if (method == null) {
            method = find(target.getClass(), name, arguments.length);
            known.put(name, method);
        }
        Object result = method.invoke(target, arguments);
        return result instanceof Optional ? ((Optional<?>) result).orElse(null) : result;
    }

    static String text(Object target, String name) throws ReflectiveOperationException {
        return (String) call(target, name);
    }

    static boolean is(Object target, String name) throws ReflectiveOperationException {
        return (Boolean) call(target, name);
    }

    /** Also a private one, of the object's class or a superclass. */
    static Field field(Object target, String name) throws NoSuchFieldException {
        Map<String, Field> known = FIELDS.get(target.getClass());
        if (known.containsKey(name)) {
            return known.get(name);
        }
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    known.put(name, Modules.makeAccessible(field));
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(target.getClass().getName() + "." + name);
    }

    static Object read(Object target, String field) throws ReflectiveOperationException {
        return field(target, field).get(target);
    }

    static boolean isInstance(Object object, String typeName) {
        return object != null && SUPERTYPE_NAMES.get(object.getClass()).contains(typeName);
    }

    /** Null if it has none. */
    static Object annotation(AnnotatedElement element, String typeName) {
        for (Annotation annotation : element.getAnnotations()) {
            if (annotation.annotationType().getName().equals(typeName)) {
                return annotation;
            }
        }
        return null;
    }

    /** Whether the class, a supertype or a class around it has one of these annotations, also through another one. */
    static boolean isMarked(Class<?> type, String... annotations) {
        return mark(type, annotations) != null;
    }

    /** The nearest of those annotations, or null. */
    static Object mark(Class<?> type, String... annotations) {
        List<Class<?>> marks = new ArrayList<>();
        for (Class<?> around = type; around != null; around = around.getEnclosingClass()) {
            marks.addAll(supertypes(around));
        }
        for (int index = 0; index < marks.size(); index++) {
            for (Annotation annotation : marks.get(index).getDeclaredAnnotations()) {
                if (Arrays.asList(annotations).contains(annotation.annotationType().getName())) {
                    return annotation;
                } else if (!marks.contains(annotation.annotationType())) {
                    marks.add(annotation.annotationType());
                }
            }
        }
        return null;
    }

    /** Does not initialise it. Returns null if the loader has no such class. */
    static Class<?> findClass(String name, ClassLoader loader) {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException | LinkageError notVisible) {
            return null;
        }
    }

    /** The type first, and each supertype after a type that extends it. */
    static List<Class<?>> supertypes(Class<?> type) {
        List<Class<?>> types = new ArrayList<>();
        types.add(type);
        for (int index = 0; index < types.size(); index++) {
            Class<?> next = types.get(index);
            if (next.getSuperclass() != null) {
                types.add(next.getSuperclass());
            }
            types.addAll(Arrays.asList(next.getInterfaces()));
        }
        return types;
    }

    /** Takes the most general declaration, which is the one that a module exports. */
    private static Method find(Class<?> type, String name, int parameterCount) throws NoSuchMethodException {
        List<Class<?>> types = supertypes(type);
        for (int index = types.size() - 1; index >= 0; index--) {
            for (Method method : types.get(index).getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == parameterCount) {
                    if (!Modifier.isPublic(method.getModifiers() & types.get(index).getModifiers())) {
                        Modules.makeAccessible(method);
                    }
                    return method;
                }
            }
        }
        throw new NoSuchMethodException(type.getName() + "." + name);
    }
}

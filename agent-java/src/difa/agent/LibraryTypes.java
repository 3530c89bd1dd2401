package difa.agent;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** Describes the JDK classes that loaded classes extend, so that an inherited field gets its declaring class's name. */
final class LibraryTypes {
    private LibraryTypes() {}

    static void describeWanted() {
        for (String name; (name = DifaNative.nextLibraryType()) != null; ) {
            try {
                describe(Class.forName(name, false, null));
            } catch (ClassNotFoundException notInTheBootLoader) {
                // Then it passes through the transformer like any other class.
            } catch (SecurityException denied) {
                DifaNative.fault("a security manager keeps the agent from reading the fields of the JDK's classes");
            }
        }
    }

    private static void describe(Class<?> type) {
        StringBuilder description = new StringBuilder(type.getSuperclass().getName());
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isPrivate(field.getModifiers())) {
                // An array class's name is the descriptor of its elements, after a bracket and with dots.
                String descriptor = Array.newInstance(field.getType(), 0).getClass().getName().substring(1).replace('.', '/');
                description.append(Modifier.isStatic(field.getModifiers()) ? "\nstatic " : "\ninstance ");
                description.append(field.getName()).append(' ').append(descriptor);
            }
        }
        DifaNative.describeLibraryType(type.getName(), description.toString());
    }
}

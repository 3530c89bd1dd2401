package difa.agent;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** The program's {@code main} method, found as the launcher finds it. */
final class ReuseTarget {
    /** The launcher acts on these only under {@code -jar}. */
    private static final String[] LAUNCHER_ATTRIBUTES = {"Add-Opens", "Add-Exports", "Launcher-Agent-Class"};

    private final Class<?> mainClass;
    private final Method main;

    static final class Unusable extends Exception {
        private static final long serialVersionUID = 1;

        Unusable(String message) {
            super(message);
        }
    }

    private ReuseTarget(Class<?> mainClass, Method main) {
        this.mainClass = mainClass;
        this.main = main;
        main.setAccessible(true);
    }

    static ReuseTarget ofJar(String path) throws Unusable {
        Attributes attributes;
        try (JarFile jar = new JarFile(path)) {
            Manifest manifest = jar.getManifest();
            attributes = manifest == null ? new Attributes() : manifest.getMainAttributes();
        } catch (IOException error) {
            throw new Unusable("cannot read the jar " + path + ": " + error);
        }
        String name = attributes.getValue(Attributes.Name.MAIN_CLASS);
        if (name == null) {
            throw new Unusable(path + " has no Main-Class: put it on the class path, and name the class");
        }
        for (String attribute : LAUNCHER_ATTRIBUTES) {
            if (attributes.getValue(attribute) != null) {
                throw new Unusable("the manifest of " + path + " has " + attribute + ", which only -jar honours: give "
                        + "the same as JVM options with `-cp " + path + " " + name + "`, or drop --reuse-jvm");
            }
        }
        return ofClass(name.trim().replace('/', '.'));
    }

    static ReuseTarget ofClass(String name) throws Unusable {
        try {
            Class<?> mainClass = Class.forName(name, false, ClassLoader.getSystemClassLoader());
            Method main = findMain(mainClass, String[].class);
            if (allowsAnyMain()) {
                main = main != null ? main : findMain(mainClass);
            } else if (main != null && !(Modifier.isPublic(main.getModifiers()) && isStatic(main))) {
                main = null;
            }
            if (main == null) {
                throw new Unusable(name + " has no method `public static void main(String[])`");
            }
            return new ReuseTarget(mainClass, main);
        } catch (ClassNotFoundException | LinkageError error) {
            throw new Unusable("cannot load the main class " + name + " (" + error + "): check the class path");
        }
    }

    /** Throws what the program throws. */
    void call(String[] arguments) throws Throwable {
        try {
            // Calling an inherited `main` would not initialise the class that was named.
            Class.forName(mainClass.getName(), true, mainClass.getClassLoader());
            Object receiver = null;
            if (!isStatic(main)) {
                Constructor<?> constructor = mainClass.getDeclaredConstructor();
                constructor.setAccessible(true);
                receiver = constructor.newInstance();
            }
            main.invoke(receiver, main.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments});
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }

    private static Method findMain(Class<?> mainClass, Class<?>... parameters) {
        for (Class<?> owner = mainClass; owner != null; owner = owner.getSuperclass()) {
            try {
                Method main = owner.getDeclaredMethod("main", parameters);
                if (main.getReturnType() == void.class && !Modifier.isPrivate(main.getModifiers())) {
                    return main;
                }
            } catch (NoSuchMethodException absent) {
                continue;
            }
        }
        return null;
    }

    /** From Java 25, {@code main} need not be public or static, or have a parameter (JLS 12.1.4). */
    private static boolean allowsAnyMain() {
        return Double.parseDouble(System.getProperty("java.specification.version")) >= 25;
    }

    private static boolean isStatic(Method method) {
        return Modifier.isStatic(method.getModifiers());
    }
}

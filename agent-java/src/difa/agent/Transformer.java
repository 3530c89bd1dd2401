package difa.agent;

import difa.agent.frameworks.Frameworks;
import java.lang.instrument.ClassFileTransformer;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;

/** Hands each class to the native library as it loads, with where it came from. */
final class Transformer implements ClassFileTransformer {
    private final ClassLoader platformLoader = platformLoader();
    private final boolean hasIncludes = DifaNative.hasIncludes();
    private final Loaders loaders = new Loaders();
    private final MissedClasses missed = new MissedClasses(this);

    /** Until JUnit, TestNG, Surefire or a server's Spring loads, no plug-in does: the other frameworks build on those. */
    private volatile boolean hasFramework;

    Transformer() throws ClassNotFoundException {
        // A class that the transformer first needs while it is running would be loaded from inside itself.
        loaders.idOf(platformLoader);
        Class.forName(LibraryTypes.class.getName());
        Class.forName(JaCoCo.class.getName());
        Class.forName(Helper.class.getName());
        Class.forName(Processes.class.getName());
        DifaTests.afterExhaustion = missed;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (name != null && redefined == null) {
            Helper.classLoads(name);
            if (name.equals(Processes.STARTER) && DifaNative.isForTests() && Processes.addHook()) {
                return DifaNative.insertHooks(bytes);
            }
        }
        if (loader == null && (name == null || !hasIncludes && name.startsWith("javax/") || isCore(name))) {
            return null;
        }
        try {
            if (name != null && name.startsWith("org/jacoco/agent/rt/") && name.endsWith("/PreMain")) {
                letJaCoCoGoFirst();
            }
            if (JaCoCo.isRuntime(name) && bytes.length > 0) {
                missed.noteSeen(name);
                return JaCoCo.hook(name, bytes);
            }
            CodeSource source = domain == null ? null : domain.getCodeSource();
            URL location = source == null ? null : source.getLocation();
            boolean isJdk = loader == null || loader == platformLoader || location != null && location.getProtocol().equals("jrt");
            byte[] rewritten = DifaNative.transform(bytes, name, loaders.idOf(loader), isJdk, location == null ? "" : location.getPath());
            LibraryTypes.describeWanted();
            if (rewritten != null && name != null && redefined == null && DifaNative.isTraced(name)) {
                DifaState.loading(name.replace('/', '.'), loader);
            }
            if (isFramework(name)) {
                hasFramework = true;
                Inputs.frameworkLoads(name);
            } else if (!hasFramework && Helper.isWatched && name != null && name.startsWith("org/springframework/core/")) {
                hasFramework = true;
            }
            byte[] hooked = hasFramework && bytes.length > 0 ? Frameworks.hook(name, rewritten == null ? bytes : rewritten) : null;
            if (name != null) {
                missed.noteSeen(name);
            }
            return hooked == null ? rewritten : hooked;
        } catch (RuntimeException | Error failure) {
            // The JVM would drop this silently, and load the class without probes.
            DifaTests.wasExhausted = true;
            DifaNative.fault("a class could not be rewritten, as happens when the stack or the heap runs out");
            return null;
        }
    }

    private static boolean isFramework(String name) {
        return name != null && (name.startsWith("org/junit/") || name.startsWith("org/testng/")
                || name.startsWith("org/apache/maven/surefire/") || name.startsWith("org/apache/maven/plugin/surefire/"));
    }

    /**
     * JaCoCo is starting after us, and must see each class as it is on disk. Transformers that can retransform run
     * after those that cannot, such as JaCoCo's.
     */
    private void letJaCoCoGoFirst() {
        Agent.instrumentation.removeTransformer(this);
        Agent.instrumentation.addTransformer(this, true);
    }

    private static boolean isCore(String name) {
        return name.startsWith("java/") || name.startsWith("jdk/internal/") || name.startsWith("sun/");
    }

    /** The last parent of the system class loader: the platform loader, or on Java 8 the extension loader. */
    private static ClassLoader platformLoader() {
        ClassLoader loader = ClassLoader.getSystemClassLoader();
        while (loader.getParent() != null) {
            loader = loader.getParent();
        }
        return loader;
    }
}

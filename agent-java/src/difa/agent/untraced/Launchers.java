package difa.agent.untraced;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Runs one test through its framework's public API, by reflection, as the agent is compiled against none. */
final class Launchers {
    private static final String PLATFORM = "org.junit.platform.launcher.";

    private final Properties request;
    private final Map<String, String> parameters;
    private final String test;
    private volatile boolean hasPassed;
    private volatile Object failure;

    Launchers(Properties request, Map<String, String> parameters) {
        this.request = request;
        this.parameters = parameters;
        test = request.getProperty("test");
    }

    /** Returns {@link UntracedTest#PASSED}, or what went wrong. */
    String run() throws ReflectiveOperationException {
        String framework = request.getProperty("framework");
        if (framework.equals("junit4")) {
            runJUnit4();
        } else if (framework.equals("testng")) {
            runTestNg();
        } else {
            runOnPlatform(framework.equals("kotest"));
        }
        return failure != null ? failure.toString() : hasPassed ? UntracedTest.PASSED : "it was skipped or not found";
    }

    /** Kotest can select no less than a spec. Its test is a path, which starts with the spec. */
    private void runOnPlatform(boolean isKotest) throws ReflectiveOperationException {
        Class<?> selectors = Class.forName("org.junit.platform.engine.discovery.DiscoverySelectors");
        Object selector = isKotest ? call(selectors, "selectClass", test.split("\n")[0]) : call(selectors, "selectUniqueId", test);
        Object builder = call(Class.forName(PLATFORM + "core.LauncherDiscoveryRequestBuilder"), "request");
        call(builder, "selectors", Collections.singletonList(selector));
        call(builder, "configurationParameters", parameters);
        Class<?> listenerType = Class.forName(PLATFORM + "TestExecutionListener");
        Object listeners = Array.newInstance(listenerType, 1);
        Array.set(listeners, 0, listener(listenerType, (event, arguments) -> {
            if (event.equals("executionFinished")) {
                String own = isKotest ? pathOf(arguments[0]) : (String) call(arguments[0], "getUniqueId");
                String status = call(arguments[1], "getStatus").toString();
                hasPassed |= own.equals(test) && status.equals("SUCCESSFUL");
                if (status.equals("FAILED") && (own.equals(test) || test.startsWith(own + (isKotest ? "\n" : "/")))) {
                    fail(call(call(arguments[1], "getThrowable"), "orElse", "it failed"));
                }
            }
        }));
        // The build's listeners have heard of this test already.
        Object configuration = call(Class.forName(PLATFORM + "core.LauncherConfig"), "builder");
        call(configuration, "enableTestExecutionListenerAutoRegistration", false);
        Object launcher = call(Class.forName(PLATFORM + "core.LauncherFactory"), "create", call(configuration, "build"));
        Class<?> requestType = Class.forName(PLATFORM + "LauncherDiscoveryRequest");
        Class.forName(PLATFORM + "Launcher").getMethod("execute", requestType, listeners.getClass()).invoke(launcher, call(builder, "build"), listeners);
    }

    private static String pathOf(Object identifier) throws ReflectiveOperationException {
        List<String> values = new ArrayList<>();
        for (Object segment : (List<?>) call(call(identifier, "getUniqueIdObject"), "getSegments")) {
            values.add((String) call(segment, "getValue"));
        }
        return String.join("\n", values.subList(1, values.size()));
    }

    private void runJUnit4() throws ReflectiveOperationException {
        Object whole = call(Class.forName("org.junit.runner.Request"), "aClass", Class.forName(request.getProperty("class"), false, ClassLoader.getSystemClassLoader()));
        Object description = findIn(call(call(whole, "getRunner"), "getDescription"));
        if (description != null) {
            Object result = call(Class.forName("org.junit.runner.JUnitCore").getConstructor().newInstance(), "run", call(whole, "filterWith", description));
            hasPassed = (Integer) call(result, "getRunCount") > 0;
            for (Object reported : (List<?>) call(result, "getFailures")) {
                fail(call(reported, "getException"));
            }
        }
    }

    private Object findIn(Object description) throws ReflectiveOperationException {
        Object found = test.equals(call(description, "getDisplayName")) ? description : null;
        for (Object child : (List<?>) call(description, "getChildren")) {
            found = found == null ? findIn(child) : found;
        }
        return found;
    }

    private void runTestNg() throws ReflectiveOperationException {
        Object suite = Class.forName("org.testng.xml.XmlSuite").getConstructor().newInstance();
        call(suite, "setParameters", parameters);
        call(suite, "setTimeOut", request.getProperty("timeOut"));
        List<Integer> rows = new ArrayList<>(Collections.singleton(Integer.valueOf(request.getProperty("row"))));
        Object method = Class.forName("org.testng.xml.XmlInclude").getConstructor(String.class, List.class, int.class).newInstance(test, rows, 0);
        Object type = Class.forName("org.testng.xml.XmlClass").getConstructor(String.class).newInstance(request.getProperty("class"));
        call(type, "setIncludedMethods", new ArrayList<>(Collections.singleton(method)));
        call(Class.forName("org.testng.xml.XmlTest").getConstructor(suite.getClass()).newInstance(suite), "setXmlClasses", new ArrayList<>(Collections.singleton(type)));
        Object testNg = Class.forName("org.testng.TestNG").getConstructor(boolean.class).newInstance(false);
        call(testNg, "setXmlSuites", new ArrayList<>(Collections.singleton(suite)));
        Object listener = listener(Class.forName("org.testng.ITestListener"), (event, arguments) -> {
            hasPassed |= event.equals("onTestSuccess") && test.equals(call(call(arguments[0], "getMethod"), "getMethodName"));
            if (event.equals("onTestFailure") || event.equals("onTestFailedWithTimeout")) {
                fail(String.valueOf(call(arguments[0], "getThrowable")));
            }
        });
        testNg.getClass().getMethod("addListener", Class.forName("org.testng.ITestNGListener")).invoke(testNg, listener);
        call(testNg, "run");
    }

    private void fail(Object reason) {
        failure = failure == null ? reason : failure;
    }

    private interface Listener {
        void hear(String event, Object[] arguments) throws ReflectiveOperationException;
    }

    private static Object listener(Class<?> type, Listener listener) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.getName().equals("equals") ? proxy == arguments[0] : method.invoke(listener);
            }
            listener.hear(method.getName(), arguments);
            // TestNG asks whether a listener is enabled.
            return method.getReturnType() == boolean.class ? true : null;
        });
    }

    /** Calls the public method that takes these arguments; a static one if the target is a class. */
    private static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        Class<?> type = target instanceof Class ? (Class<?>) target : target.getClass();
        for (Method method : type.getMethods()) {
            boolean fits = method.getName().equals(name) && method.getParameterCount() == arguments.length;
            for (int index = 0; fits && index < arguments.length; index++) {
                Class<?> wanted = method.getParameterTypes()[index];
                fits = (wanted == boolean.class ? Boolean.class : wanted).isInstance(arguments[index]);
            }
            if (fits) {
                // JUnit 4 declares some of its public methods in classes that are not.
                method.setAccessible(true);
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(type.getName() + "." + name);
    }
}

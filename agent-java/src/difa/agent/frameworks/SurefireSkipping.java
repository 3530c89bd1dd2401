package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.isInstance;
import static difa.agent.frameworks.Reflection.text;

import difa.agent.Modules;
import java.io.File;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** In Maven's JVM, keeps Surefire or Failsafe from starting a test JVM that would run nothing. In a test JVM, orders its classes. */
final class SurefireSkipping implements Framework {
    private static final String PLUGIN = "org.apache.maven.plugin.surefire.";

    private volatile boolean isInMaven;

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.instead(PLUGIN + "AbstractSurefireMojo", "executeAfterPreconditionsChecked", "executing"),
                Hook.atStart("org.apache.maven.plugin.failsafe.IntegrationTestMojo", "handleSummary", "summing"),
                Hook.instead(PLUGIN + "SurefireHelper", "reportExecution", "judging"),
                Hook.instead("org.apache.maven.surefire.api.util.DefaultRunOrderCalculator", "orderTestClasses", "ordering"),
                // Until 3.0.0-M4.
                Hook.instead("org.apache.maven.surefire.util.DefaultRunOrderCalculator", "orderTestClasses", "ordering"));
    }

    @Override
    public void hear(String event, Object failsafe, Object[] arguments) throws ReflectiveOperationException {
        if (hasPassed(arguments[0], arguments[1])) {
            DifaNative.executionPassed(folder(failsafe));
        }
    }

    @Override
    public Object replace(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("executing")) {
            isInMaven = true;
            return hasWork(receiver) ? null : receiver;
        }
        if (event.equals("judging")) {
            return passesWithoutTests(arguments) ? arguments : null;
        }
        // Maven's JVM cannot speak for the one that will run the tests. The overload with two arguments is a helper.
        return isInMaven || arguments.length > 1 ? null : ordered(receiver, arguments[0]);
    }

    private static boolean hasWork(Object mojo) throws ReflectiveOperationException {
        SurefireSettings settings;
        try {
            settings = new SurefireSettings(mojo);
        } catch (ReflectiveOperationException ofAnotherVersion) {
            // Then its test JVM starts, and skips the tests itself.
            return true;
        }
        String files = String.join(Choice.SEPARATOR, settings.files);
        String reports = Boolean.TRUE.equals(Reflection.read(mojo, "disableXmlReport")) ? null : call(mojo, "getReportsDirectory").toString();
        if (DifaNative.hasWork(folder(mojo), reports, settings.areComplete ? settings.text.toString() : "", files)) {
            return true;
        }
        if (text(mojo, "getPluginName").equals("failsafe")) {
            summariseNothing(mojo);
        }
        call(call(mojo, "getLog"), "info", "Tests are skipped: difa-profile finds none of them due.");
        return false;
    }

    /** Failsafe judges in a later goal, by a file that may still be there from an earlier build. */
    private static void summariseNothing(Object mojo) throws ReflectiveOperationException {
        for (Method method : mojo.getClass().getDeclaredMethods()) {
            if (method.getName().equals("handleSummary")) {
                Modules.makeAccessible(method).invoke(mojo, method.getParameterTypes()[0].getMethod("noTestsRun").invoke(null), null);
            }
        }
    }

    private static boolean hasPassed(Object result, Object thrown) throws ReflectiveOperationException {
        return thrown == null && is(result, "isErrorFree") && !is(result, "isFailureOrTimeout");
    }

    /** Surefire can be told to fail if no test ran, and does not hear of those that TestNG and Kotest skip. */
    private static boolean passesWithoutTests(Object[] arguments) throws ReflectiveOperationException {
        Object mojo = arguments[0];
        Object result = arguments[1];
        if (result instanceof Integer || !hasPassed(result, arguments.length > 3 ? arguments[3] : null)) {
            return false;
        }
        if (isInstance(mojo, PLUGIN + "AbstractSurefireMojo")) {
            DifaNative.executionPassed(folder(mojo));
        }
        return call(result, "getCompletedCount").equals(0) && DifaNative.hasSkipped(folder(mojo));
    }

    private static String folder(Object mojo) throws ReflectiveOperationException {
        return ((File) call(mojo, "getBasedir")).getPath();
    }

    /** An order that the user has asked for stands. */
    private static Object ordered(Object calculator, Object testsToRun) throws ReflectiveOperationException {
        for (Object order : (Object[]) Reflection.read(calculator, "runOrder")) {
            if (!text(order, "name").equalsIgnoreCase("filesystem")) {
                return null;
            }
        }
        List<Class<?>> classes = Arrays.asList((Class<?>[]) call(testsToRun, "getLocatedClasses"));
        int[] ranks = Choice.ranks(classes.stream().map(type -> Choice.testClass(type.getName())).collect(Collectors.toList()));
        List<Class<?>> ordered = Choice.bestFirst(classes, ranks);
        Constructor<?> constructor = testsToRun.getClass().getConstructors()[0];
        return constructor.newInstance(constructor.getParameterTypes()[0] == Set.class ? new LinkedHashSet<>(ordered) : new ArrayList<>(ordered));
    }
}

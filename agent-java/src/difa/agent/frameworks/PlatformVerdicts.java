package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;

import difa.agent.untraced.UntracedTest;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Makes the JUnit Platform, and Kotest on it, report each test's {@link Verdict}. */
final class PlatformVerdicts implements Framework {
    /** Those that a build tool gives to the launcher, such as a default time limit. */
    private final Properties parameters = new Properties();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart("org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder", "build", "requested"),
                Hook.instead(JUnitPlatform.LISTENER, "executionFinished", "finished"),
                Hook.instead(Kotest.LISTENER, "testFinished", "kotestFinished"));
    }

    @Override
    public void hear(String event, Object builder, Object[] arguments) throws ReflectiveOperationException {
        if (RunningTest.onThisThread() == null) {
            for (Map.Entry<?, ?> given : ((Map<?, ?>) Reflection.read(builder, "configurationParameters")).entrySet()) {
                parameters.setProperty(UntracedTest.PARAMETER + given.getKey(), String.valueOf(given.getValue()));
            }
        }
    }

    @Override
    public Object replace(String event, Object listener, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("finished")) {
            return finish(listener, new PlatformNode(arguments[0]), arguments[1]);
        }
        // A coroutine goes on by calling its method again, with nulls.
        return arguments[0] == null ? null : finishKotest(listener, arguments);
    }

    private Object finish(Object listener, PlatformNode node, Object result) throws ReflectiveOperationException {
        RunningTest test = RunningTest.find(node.id);
        if (test == null || test.launch != node.root() || call(result, "getStatus").toString().equals("ABORTED")) {
            return null;
        }
        Throwable traced = (Throwable) call(result, "getThrowable");
        if (!test.verdict.isInDoubt(traced)) {
            return null;
        }
        Throwable failure = test.verdict.settle(traced, request("platform", PlatformNode.withoutSuites(node.id)));
        if (failure == traced) {
            return null;
        }
        call(listener, "executionFinished", node.descriptor, failure == null ? call(result, "successful") : call(result, "failed", failure));
        return listener;
    }

    /** We extend none of Kotest's limits, so only a failure can be in doubt. */
    private Object finishKotest(Object listener, Object[] arguments) throws ReflectiveOperationException {
        List<String> path = Kotest.path(call(arguments[0], "getDescriptor"));
        RunningTest test = RunningTest.find(path);
        if (test == null || !is(arguments[1], "isErrorOrFailure")) {
            return null;
        }
        Throwable traced = (Throwable) call(arguments[1], "getErrorOrNull");
        if (traced == null || !test.verdict.isInDoubt(traced) || test.verdict.settle(traced, request("kotest", String.join("\n", path))) != null) {
            return null;
        }
        Class<?> results = arguments[1].getClass().getEnclosingClass();
        for (Constructor<?> success : Class.forName(results.getName() + "$Success", true, results.getClassLoader()).getConstructors()) {
            // It takes a duration, and a marker of Kotlin's compiler.
            if (success.getParameterCount() == 2) {
                return call(listener, "testFinished", arguments[0], success.newInstance(0L, null), arguments[2]);
            }
        }
        throw new NoSuchMethodException(results.getName() + "$Success");
    }

    private Properties request(String framework, String test) {
        Properties request = UntracedTest.request(framework, test);
        request.putAll(parameters);
        return request;
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.isInstance;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Kotest tells the JUnit Platform of a block that could hold tests, as each row of {@code withData} could, only once it
 * has run. So we follow its own listener, and take each block for a test until another starts inside it. A block is
 * known by its path: the spec's class, and the names down to its own.
 */
final class Kotest implements Framework {
    static final Kotest INSTANCE = new Kotest();

    static final String LISTENER = "io.kotest.engine.listener.ThreadSafeTestEngineListener";
    private static final String INTERLEAVED = "it shared its thread with another test: run Kotest's tests one at a time";

    /** Listeners wrap one another, so each start is heard more than once. */
    private final Map<List<String>, TestRecord> begun = new ConcurrentHashMap<>();

    private Kotest() {}

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart("io.kotest.engine.TestEngineLauncher", "<init>", "launching"),
                Hook.atStart(LISTENER, "testStarted", "started"),
                Hook.atStart(LISTENER, "testFinished", "finished"),
                Hook.atStart(LISTENER, "testIgnored", "ignored"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("launching")) {
            if (RunningTest.onThisThread() == null) {
                begun.clear();
            }
            return;
        }
        // A coroutine goes on by calling its method again, with nulls.
        if (arguments[0] == null) {
            return;
        }
        List<String> path = path(call(arguments[0], "getDescriptor"));
        RunningTest test = RunningTest.find(path);
        if (event.equals("finished")) {
            if (test != null) {
                Failure.setReported(call(arguments[1], "getErrorOrNull"));
                test.end(is(arguments[1], "isErrorOrFailure") ? DifaTests.FAIL : is(arguments[1], "isIgnored") ? DifaTests.SKIPPED : DifaTests.PASS);
            }
            return;
        }
        RunningTest parent = RunningTest.find(path.subList(0, path.size() - 1));
        if (parent != null) {
            parent.becomeSetup();
        }
        if (event.equals("started") && !begun.containsKey(path)) {
            start(path);
        } else if (event.equals("ignored") && test != null) {
            test.end(DifaTests.SKIPPED);
        }
    }

    /** Null unless the block was followed here. */
    TestRecord recordOf(List<String> path) {
        return begun.get(path);
    }

    /** No tool can select less than a spec, whose tests exist only once it runs. */
    static TestName name(List<String> path) {
        return new TestName(path.get(0), path.get(0), String.join("/", path.subList(1, path.size())));
    }

    private void start(List<String> path) {
        RunningTest other = RunningTest.onThisThread();
        if (other != null && other.launch != this) {
            return;
        }
        RunningTest test = RunningTest.begin(path, this, name(path));
        begun.put(path, test.record);
        if (other != null) {
            other.markIncomplete(INTERLEAVED);
            test.markIncomplete(INTERLEAVED);
        }
    }

    static List<String> path(Object descriptor) throws ReflectiveOperationException {
        boolean isSpec = !isInstance(descriptor, "io.kotest.core.descriptors.Descriptor$TestDescriptor");
        List<String> path = isSpec ? new ArrayList<>() : path(call(descriptor, "getParent"));
        path.add(text(call(descriptor, "getId"), "getValue"));
        return path;
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Skips whole specs of Kotest, whose tests exist only once the spec runs. */
final class KotestSkipping implements Framework {
    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.instead("io.kotest.engine.spec.execution.SpecRefExecutor", "execute", "executing"),
                // Kotest 5's.
                Hook.instead("io.kotest.engine.spec.SpecExecutor", "execute", "executing"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) {}

    @Override
    public Object replace(String event, Object executor, Object[] arguments) throws ReflectiveOperationException {
        // A coroutine goes on by calling its method again, with nulls.
        if (!Reflection.isInstance(arguments[0], "io.kotest.core.spec.SpecRef") || RunningTest.onThisThread() != null) {
            return null;
        }
        String spec = text(call(arguments[0], "getKclass"), "getQualifiedName");
        String candidate = Choice.whole(Kotest.name(Collections.singletonList(spec)).toString());
        if (Choice.rank(Collections.singletonList(candidate)) == Choice.SKIP) {
            return Class.forName("kotlin.Unit", true, executor.getClass().getClassLoader()).getField("INSTANCE").get(null);
        }
        if (!Choice.isAnySet("kotest.filter", "kotest.tags")) {
            Choice.metAllOf(candidate);
        }
        return null;
    }
}

package difa.agent.frameworks;

import java.util.Collections;
import java.util.List;

/** Notes which tests Maven's Failsafe runs, since {@code mvn test} does not run them. */
final class Failsafe implements Framework {
    private volatile boolean isRunning;

    @Override
    public List<Hook> hooks() {
        return Collections.singletonList(Hook.atStart("org.apache.maven.surefire.api.report.ReporterConfiguration", "<init>", "configured"));
    }

    /** It runs the same code as Surefire, and differs only in its folder for reports. */
    @Override
    public void hear(String event, Object receiver, Object[] arguments) {
        isRunning = String.valueOf(arguments[0]).contains("failsafe-reports");
    }

    @Override
    public void describe(TestName test) {
        if (isRunning) {
            test.properties.put("plugin", "failsafe");
        }
    }
}

package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import difa.agent.untraced.UntracedTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Makes TestNG report each test's {@link Verdict}, by changing its result before TestNG judges that. */
final class TestNgVerdicts implements Framework {
    // As in ITestResult.
    private static final int SUCCESS = 1;
    private static final int FAILURE = 2;

    private final TestNg testNg;

    TestNgVerdicts(TestNg testNg) {
        this.testNg = testNg;
    }

    @Override
    public List<Hook> hooks() {
        List<Hook> hooks = new ArrayList<>();
        for (String[] invokers : TestNg.INVOKERS) {
            hooks.add(Hook.atStart(invokers[0], "considerExceptions", "judging"));
        }
        return hooks;
    }

    @Override
    public void hear(String event, Object invoker, Object[] arguments) throws ReflectiveOperationException {
        Object result = arguments[1];
        Map.Entry<RunningTest, Integer> testAndRow = testNg.testOf(result);
        int status = (Integer) call(result, "getStatus");
        if (testAndRow == null || status != SUCCESS && status != FAILURE) {
            return;
        }
        Throwable traced = (Throwable) call(result, "getThrowable");
        Verdict verdict = testAndRow.getKey().verdict;
        // TestNG has yet to look at whether the exception was expected.
        boolean isExpected = traced != null && arguments[2] != null && (Boolean) call(arguments[2], "isExpectedException", traced);
        if (verdict.isInDoubt(isExpected ? null : traced)) {
            Throwable failure = verdict.settle(isExpected ? null : traced, request(arguments[0], testAndRow.getValue()));
            if (failure != null || !isExpected) {
                call(result, "setThrowable", failure);
                call(result, "setStatus", failure == null ? SUCCESS : FAILURE);
            }
        }
    }

    private static Properties request(Object method, int row) throws ReflectiveOperationException {
        Properties request = UntracedTest.request("testng", text(method, "getMethodName"));
        request.setProperty("class", TestNgNames.testClass(method).getName());
        request.setProperty("row", Integer.toString(row));
        request.setProperty("timeOut", call(method, "getTimeOut").toString());
        Object xmlTest = call(call(method, "getTestClass"), "getXmlTest");
        ((Map<?, ?>) call(xmlTest, "getAllParameters")).forEach((name, value) -> request.setProperty(UntracedTest.PARAMETER + name, String.valueOf(value)));
        return request;
    }
}

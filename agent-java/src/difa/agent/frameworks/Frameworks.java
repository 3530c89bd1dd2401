package difa.agent.frameworks;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Hooks the classes through which test frameworks report. Unlike a listener, a hook needs no registration, and works in
 * whichever class loader or module the framework lives.
 */
public final class Frameworks extends DifaFrameworks {
    private static final JUnit4 JUNIT_4 = new JUnit4();
    private static final TestNg TEST_NG = new TestNg();

    private static final Framework[] ALL = {
        new JUnitPlatform(), new PlatformSuites(), Kotest.INSTANCE, JUNIT_4, TEST_NG, new Spring(), new Failsafe(),
        new SpringStamps(), new SurefireFork(), new Scenarios(),
    };

    // Both by the hook's number.
    private static final List<Hook> HOOKS = new ArrayList<>();
    private static final List<Framework> OWNERS = new ArrayList<>();

    private static final Set<String> HOOKED_TYPES = new HashSet<>();

    static {
        // These may change an outcome, so they hear of it first.
        addHooksOf(new TimeLimits(), new PlatformVerdicts(), new JUnit4Verdicts(), new TestNgVerdicts(TEST_NG));
        addHooksOf(ALL);
        if (DifaNative.isChoosing()) {
            addHooksOf(
                    new PlatformSkipping(), new KotestSkipping(), new JUnit4Skipping(JUNIT_4), new JUnit3Skipping(JUNIT_4),
                    new TestNgSkipping(TEST_NG), new SurefireSkipping());
        }
        listener = new Frameworks();
    }

    private Frameworks() {}

    private static void addHooksOf(Framework... frameworks) {
        for (Framework framework : frameworks) {
            for (Hook hook : framework.hooks()) {
                if (hook.event == null) {
                    DifaNative.redirectCalls(hook.type, hook.method);
                } else if (hook.mayReplace) {
                    DifaNative.addReplacingHook(hook.type, hook.method, HOOKS.size());
                } else {
                    DifaNative.addFrameworkHook(hook.type, hook.method, HOOKS.size(), hook.isAtEnd);
                }
                HOOKS.add(hook);
                OWNERS.add(framework);
                HOOKED_TYPES.add(hook.type);
            }
        }
    }

    /** Returns null if the class needs no hook. */
    public static byte[] hook(String name, byte[] bytes) {
        return HOOKED_TYPES.contains(name) ? DifaNative.insertHooks(bytes) : null;
    }

    static void describe(TestName test) {
        for (Framework framework : ALL) {
            framework.describe(test);
        }
    }

    @Override
    protected void hear(int number, Object receiver, Object[] arguments) {
        Hook hook = HOOKS.get(number);
        try {
            OWNERS.get(number).hear(hook.event, receiver, arguments);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            report(hook.type + "." + hook.method, failure);
        } finally {
            Failure.setReported(null);
        }
    }

    @Override
    protected Object replace(int number, Object receiver, Object[] arguments) {
        Hook hook = HOOKS.get(number);
        try {
            return OWNERS.get(number).replace(hook.event, receiver, arguments);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            report(hook.type + "." + hook.method, failure);
            return null;
        }
    }

    /** It throws nothing, as the tests must run as they would without us. */
    static void report(String place, Throwable failure) {
        DifaNative.failure("cannot follow this version of the test framework (" + place.replace('/', '.') + ": " + failure + ")");
    }
}

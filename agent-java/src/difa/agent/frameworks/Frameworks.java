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
    private static final Framework[] ALL = {
        new JUnitPlatform(), new PlatformSuites(), Kotest.INSTANCE, new JUnit4(), new TestNg(), new Spring(), new Failsafe(),
    };

    // Both by the hook's number.
    private static final List<Hook> HOOKS = new ArrayList<>();
    private static final List<Framework> OWNERS = new ArrayList<>();

    private static final Set<String> HOOKED_TYPES = new HashSet<>();

    static {
        for (Framework framework : ALL) {
            for (Hook hook : framework.hooks()) {
                DifaNative.addFrameworkHook(hook.type, hook.method, HOOKS.size(), hook.isAtEnd);
                HOOKS.add(hook);
                OWNERS.add(framework);
                HOOKED_TYPES.add(hook.type);
            }
        }
        listener = new Frameworks();
    }

    private Frameworks() {}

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
            // The tests must run as they would without us.
            String place = hook.type.replace('/', '.') + "." + hook.method;
            DifaNative.failure("cannot follow this version of the test framework (" + place + ": " + failure + ")");
        }
    }
}

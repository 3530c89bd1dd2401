import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;

/** Runs the tests that are named as CLASS#METHOD, and as many others of their classes as the first argument says. */
public final class Neighbours extends Filter {
    private final Set<String> chosen = new HashSet<>();

    public static void main(String[] arguments) throws ClassNotFoundException {
        Neighbours filter = new Neighbours();
        filter.chosen.addAll(Arrays.asList(arguments).subList(1, arguments.length));
        List<Class<?>> classes = new ArrayList<>();
        for (String test : Arrays.asList(arguments).subList(1, arguments.length)) {
            Class<?> type = Class.forName(test.split("#")[0], false, Neighbours.class.getClassLoader());
            if (!classes.contains(type)) {
                classes.add(type);
            }
        }
        List<String> others = new ArrayList<>();
        for (Class<?> type : classes) {
            addTests(Request.aClass(type).getRunner().getDescription(), others);
        }
        others.removeAll(filter.chosen);
        Collections.sort(others);
        Collections.shuffle(others, new Random(0));
        filter.chosen.addAll(others.subList(0, Math.min(Integer.parseInt(arguments[0]), others.size())));
        for (Class<?> type : classes) {
            new JUnitCore().run(Request.aClass(type).filterWith(filter));
        }
        System.exit(0);
    }

    private static void addTests(Description description, List<String> tests) {
        if (description.isTest()) {
            tests.add(nameOf(description));
        }
        for (Description child : description.getChildren()) {
            addTests(child, tests);
        }
    }

    private static String nameOf(Description test) {
        return test.getClassName() + "#" + test.getMethodName();
    }

    @Override
    public boolean shouldRun(Description description) {
        return !description.isTest() || chosen.contains(nameOf(description));
    }

    @Override
    public String describe() {
        return "chosen tests";
    }
}

package difa.agent.frameworks;

import difa.agent.Inputs;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Asks {@code run} which tests to skip, and how to order the rest. A candidate is a letter for its kind and then a name;
 * {@code choice.rs} in the protocol explains the kinds.
 */
final class Choice {
    static final String SEPARATOR = "\uffff";

    /** Ranks are compared without their sign, so this is the worst. */
    static final int SKIP = -1;

    /** For what must run though no test in it is known to. */
    static final int LAST = Integer.MAX_VALUE;

    private static final int MOST_IN_QUESTION = 4096;

    /** The candidates whose set-up was left out, and which must not run even if they have since become due. */
    private static final Set<String> WITHOUT_SET_UP = ConcurrentHashMap.newKeySet();

    private static String introducedFolder;
    private static volatile boolean hasMetTest;

    private Choice() {}

    static String test(Object name) {
        return "T" + name;
    }

    static String invocations(String stem) {
        return "I" + stem;
    }

    static String disabled(String stem) {
        return "D" + stem;
    }

    static String whole(String prefix) {
        return "W" + prefix;
    }

    static String testClass(String name) {
        return "C" + name;
    }

    static int[] ranks(List<String> candidates) {
        if (candidates.size() > MOST_IN_QUESTION) {
            int half = candidates.size() / 2;
            return Stream.of(candidates.subList(0, half), candidates.subList(half, candidates.size())).flatMapToInt(part -> IntStream.of(ranks(part))).toArray();
        }
        introduce();
        if (!candidates.isEmpty()) {
            noteTestExists();
        }
        String answer = candidates.isEmpty() ? null : DifaNative.ranks(String.join(SEPARATOR, candidates));
        int[] ranks = answer == null ? new int[candidates.size()] : Arrays.stream(answer.split(" ")).mapToInt(Integer::parseInt).toArray();
        Arrays.setAll(ranks, index -> WITHOUT_SET_UP.contains(candidates.get(index)) ? SKIP : ranks[index]);
        return ranks;
    }

    /** Whether any of them may run. If not, none of them ever does. */
    static boolean needSetUp(List<String> candidates) {
        boolean isNeeded = rank(candidates) != SKIP;
        if (!isNeeded) {
            WITHOUT_SET_UP.addAll(candidates);
        }
        return isNeeded;
    }

    /** The best of their ranks. */
    static int rank(List<String> candidates) {
        return Arrays.stream(ranks(candidates)).reduce(SKIP, Choice::better);
    }

    static int better(int one, int other) {
        return Integer.compareUnsigned(one, other) <= 0 ? one : other;
    }

    /** Items of one rank keep their order. */
    static <T> List<T> bestFirst(List<T> items, int[] ranks) {
        Comparator<Integer> byRank = (one, other) -> Integer.compareUnsigned(ranks[one], ranks[other]);
        return IntStream.range(0, ranks.length).boxed().sorted(byRank).map(items::get).collect(Collectors.toCollection(ArrayList::new));
    }

    /** Ask it as the test is about to begin: a yes spends the budget. */
    static boolean admits(Object name) {
        introduce();
        return !WITHOUT_SET_UP.contains(test(name)) && DifaNative.admits(name.toString());
    }

    /** The store's other tests of this candidate no longer exist. */
    static void metAllOf(String candidate) {
        introduce();
        noteTestExists();
        DifaNative.metAllOf(candidate);
    }

    /** Whether a system property or, spelt as usual, an environment variable starts like one of these. */
    static boolean isAnySet(String... prefixes) {
        Stream<String> variables = System.getenv().keySet().stream().map(name -> name.toLowerCase(Locale.ROOT).replace('_', '.'));
        return Stream.concat(System.getProperties().stringPropertyNames().stream(), variables)
                .anyMatch(name -> Arrays.stream(prefixes).anyMatch(name::startsWith));
    }

    /** Withdraws the complaint that the script for Gradle would make of a task without tests. */
    static void noteTestExists() {
        if (!hasMetTest) {
            hasMetTest = true;
            String complaint = System.getProperty("difa.complaint");
            if (complaint != null) {
                new File(complaint).delete();
            }
        }
    }

    private static synchronized void introduce() {
        String folder = TestName.moduleFolder();
        if (!folder.equals(introducedFolder)) {
            introducedFolder = folder;
            WITHOUT_SET_UP.clear();
            TestName any = new TestName("");
            Frameworks.describe(any);
            DifaNative.introduce(folder, any.properties.get("plugin"), Inputs.describeJvm(), System.getProperty("org.gradle.test.worker") != null);
        }
    }
}

package java.lang;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The hooks in JaCoCo's runtime, by which the store learns what each test covers. Internal.
 *
 * <p>Probes that were hit are cleared whenever a test or a set-up begins or ends, and put back while JaCoCo reads them.
 */
public final class DifaCoverage {
    /** JaCoCo's objects for classes. They come while a class is initialised, where no lock may be taken. */
    private static final Queue<Object> NEW = new ConcurrentLinkedQueue<>();
    private static final Set<Object> SEEN = Collections.newSetFromMap(new IdentityHashMap<>());
    private static final List<DifaCoverage> CLASSES = new ArrayList<>();
    private static int readers;
    private static boolean hasFailed;
    /** Whether JaCoCo is hooked. */
    public static volatile boolean isWatching;

    private final int number;
    private final boolean[] probes;
    private final boolean[] cleared;

    private DifaCoverage(int number, boolean[] probes) {
        this.number = number;
        this.probes = probes;
        cleared = new boolean[probes.length];
    }

    public static void made(Object executionData, Object runtime, Object[] arguments) {
        NEW.add(executionData);
    }

    public static synchronized void reading(Object runtime, Object[] arguments) {
        endStep();
        readers++;
        setClearedProbes(true);
    }

    public static synchronized void read(Object runtime, Object[] arguments) {
        if (--readers == 0) {
            setClearedProbes(false);
        }
    }

    public static synchronized void resetting(Object runtime, Object[] arguments) {
        for (DifaCoverage covered : CLASSES) {
            Arrays.fill(covered.cleared, false);
        }
    }

    /** What was hit since the last call counts for all that is under way. */
    static void stepEnds() {
        if (isWatching) {
            synchronized (DifaCoverage.class) {
                endStep();
            }
        }
    }

    private static void setClearedProbes(boolean isHit) {
        for (DifaCoverage covered : CLASSES) {
            for (int probe = 0; probe < covered.probes.length; probe++) {
                if (covered.cleared[probe]) {
                    covered.probes[probe] = isHit;
                }
            }
        }
    }

    private static void endStep() {
        if (DifaState.isWatching && readers == 0 && !hasFailed) {
            try {
                for (Object data = NEW.poll(); data != null; data = NEW.poll()) {
                    add(data);
                }
                for (DifaCoverage covered : CLASSES) {
                    covered.takeHits();
                }
                DifaNative.endCoveredStep();
            } catch (ReflectiveOperationException | RuntimeException failure) {
                hasFailed = true;
                DifaNative.failure("cannot follow this version of JaCoCo (" + failure + ")");
            }
        }
    }

    private static void add(Object data) throws ReflectiveOperationException {
        if (SEEN.add(data)) {
            boolean[] probes = (boolean[]) get(data, "getProbes");
            int number = DifaNative.addCoveredClass((String) get(data, "getName"), (Long) get(data, "getId"), probes.length);
            if (number >= 0) {
                CLASSES.add(new DifaCoverage(number, probes));
            }
        }
    }

    private static Object get(Object data, String getter) throws ReflectiveOperationException {
        return data.getClass().getMethod(getter).invoke(data);
    }

    private void takeHits() {
        byte[] hits = null;
        for (int probe = 0; probe < probes.length; probe++) {
            if (probes[probe]) {
                hits = hits == null ? new byte[probes.length] : hits;
                hits[probe] = 1;
                cleared[probe] = true;
                probes[probe] = false;
            }
        }
        if (hits != null) {
            DifaNative.addHits(number, hits);
        }
    }
}

package java.lang;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The probes around a traced call of a library's static setter. Internal. A static field of its class that such a call
 * is seen to change becomes a root. The other fields never do, as they hold the library's caches.
 */
public final class DifaLibraries {
    /** For one class in one step, as a setter may be called in a loop. */
    private static final int MOST_LOOKS = 4;

    /** Counts the steps. */
    static volatile int step;

    private static final ClassValue<DifaLibraries> OF_CLASS = new ClassValue<DifaLibraries>() {
        @Override
        protected DifaLibraries computeValue(Class<?> type) {
            return new DifaLibraries();
        }
    };

    private final AtomicBoolean isLooking = new AtomicBoolean();

    /** The fields that are no roots yet. Null until the first call. */
    private List<DifaRoot> candidates;

    private int lastStep;
    private int looks;
    private volatile boolean awaitsEnd;

    private DifaLibraries() {}

    public static void calling(Class<?> type) throws ClassNotFoundException {
        DifaLibraries library = of(type);
        if (library != null && (library.lastStep != step || library.looks < MOST_LOOKS)) {
            // The call is about to do this, and whatever it throws or reads is the program's.
            Class.forName(type.getName(), true, type.getClassLoader());
            library.look(type, true);
        }
    }

    public static void called(Class<?> type) {
        DifaLibraries library = of(type);
        if (library != null && library.awaitsEnd) {
            library.look(type, false);
        }
    }

    private static DifaLibraries of(Class<?> type) {
        // A security manager would hear of the reflection.
        boolean counts = DifaState.isWatching && !DifaState.isTraced(type) && System.getSecurityManager() == null;
        return counts ? OF_CLASS.get(type) : null;
    }

    private void look(Class<?> type, boolean isBefore) {
        if (!isLooking.compareAndSet(false, true)) {
            return;
        }
        boolean hasBegun = DifaInputs.beginOwnWork();
        try {
            awaitsEnd = isBefore;
            if (isBefore) {
                looks = lastStep == step ? looks + 1 : 1;
                lastStep = step;
                candidates = candidates == null ? staticFields(type) : candidates;
            }
            for (int index = candidates.size() - 1; index >= 0; index--) {
                if (isBefore) {
                    candidates.get(index).settled();
                } else if (candidates.get(index).hasChanged()) {
                    DifaState.add(candidates.remove(index));
                }
            }
        } catch (LinkageError | VirtualMachineError unreadable) {
            awaitsEnd = false;
        } finally {
            if (hasBegun) {
                DifaInputs.endOwnWork();
            }
            isLooking.set(false);
        }
    }

    private static List<DifaRoot> staticFields(Class<?> type) {
        List<DifaRoot> roots = new ArrayList<>();
        Field[] fields = DifaRoot.fieldsOf(type);
        for (int index = 0; index < fields.length; index++) {
            if (Modifier.isStatic(fields[index].getModifiers()) && DifaLayout.holdsState(fields[index])) {
                roots.add(DifaRoot.ofLibrary(type, index));
            }
        }
        return roots;
    }
}

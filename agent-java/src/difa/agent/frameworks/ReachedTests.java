package difa.agent.frameworks;

import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;

/** The tests that a framework has begun or skipped, by keys that hold nothing of the program's. */
final class ReachedTests<K> {
    private final Queue<Map.Entry<K, TestRecord>> entries = new ConcurrentLinkedQueue<>();

    /** {@code record} is null for what is not recorded. */
    void add(K key, TestRecord record) {
        entries.add(new SimpleImmutableEntry<>(key, record));
    }

    Set<K> keys(Predicate<K> isWanted) {
        Set<K> keys = new HashSet<>();
        entries.stream().map(Map.Entry::getKey).filter(isWanted).forEach(keys::add);
        return keys;
    }

    /** Returns whether any saved test was hit. */
    boolean fail(Predicate<K> isHit) {
        boolean hasFailedAny = false;
        for (Map.Entry<K, TestRecord> entry : entries) {
            hasFailedAny |= entry.getValue() != null && isHit.test(entry.getKey()) && entry.getValue().fail();
        }
        return hasFailedAny;
    }

    void forget(Predicate<K> isOver) {
        entries.removeIf(entry -> isOver.test(entry.getKey()));
    }
}

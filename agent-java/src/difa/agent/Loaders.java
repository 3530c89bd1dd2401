package difa.agent;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/** Numbers class loaders without keeping them alive, and without calling their own {@code hashCode}. */
final class Loaders {
    private final Map<Key, Integer> ids = new HashMap<>();

    synchronized int idOf(ClassLoader loader) {
        if (loader == null) {
            return 0;
        }
        Key key = new Key(loader);
        Integer id = ids.get(key);
        if (id == null) {
            int parent = idOf(loader.getParent());
            id = ids.size() + 1;
            ids.put(key, id);
            DifaNative.loader(id, parent);
        }
        return id;
    }

    private static final class Key extends WeakReference<ClassLoader> {
        private final int hash;

        Key(ClassLoader loader) {
            super(loader);
            hash = System.identityHashCode(loader);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key && ((Key) other).get() == get();
        }
    }
}

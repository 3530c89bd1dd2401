package java.lang;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The hooks in JDBC drivers, which tell whether a test used a database and which statements it left there. Internal. */
public final class DifaDatabase {
    // As `Call` in `jdbc.rs`.
    private static final int PREPARES = 0;
    private static final int BINDS = 1;
    private static final int QUERIES = 2;
    private static final int EXECUTES = 3;
    private static final int UPDATES = 4;
    private static final int COMMITS = 5;
    private static final int ROLLS_BACK = 6;

    /** Past this many in one step, statements are counted together. */
    private static final int MOST_STATEMENTS = 1024;

    private static final ThreadLocal<DifaDatabase> OF_THREAD = new ThreadLocal<>();

    /** Each has a statement's digest, and the identity hash of the connection that could roll it back, or else 0. */
    private static final List<long[]> WRITES = new ArrayList<>();

    private static volatile boolean isUsed;

    // Compiled at the first use, as this class is initialised at every JVM's start.
    private static Pattern change;
    private static Pattern read;
    private static Pattern schema;

    // A pool's wrapper is heard first and the driver's own connection last, so these are the driver's.
    private int connection;
    private String sql = "";
    private long parameters;

    private DifaDatabase() {}

    public static void called(Object receiver, Object[] arguments, int call) {
        if (call == COMMITS || call == ROLLS_BACK) {
            // A rollback to a savepoint keeps an unknown part.
            endTransaction(System.identityHashCode(receiver), call == ROLLS_BACK && arguments.length == 0);
            return;
        }
        isUsed = true;
        DifaDatabase own = OF_THREAD.get();
        if (own == null) {
            compilePatterns();
            OF_THREAD.set(own = new DifaDatabase());
        }
        String given = call != BINDS && arguments.length > 0 && arguments[0] instanceof String ? (String) arguments[0] : null;
        own.sql = given == null ? own.sql : given;
        if (call == PREPARES) {
            own.connection = System.identityHashCode(receiver);
            own.parameters = 0;
        } else if (call == BINDS) {
            own.parameters += DifaDigest.mix(digest(arguments[0]), digest(arguments[1]));
        } else {
            own.execute(call == UPDATES && given == null, call == QUERIES);
        }
    }

    private void execute(boolean isUpdate, boolean isQuery) {
        boolean mayChangeRows = change.matcher(sql).find();
        if (isUpdate || mayChangeRows || !isQuery && !read.matcher(sql).lookingAt()) {
            long digest = DifaDigest.mix(DifaSecrets.digest(sql), parameters);
            // Many databases commit a change of the schema at once.
            long[] write = {digest, schema.matcher(sql).lookingAt() ? 0 : connection};
            synchronized (WRITES) {
                long[] last = WRITES.size() < MOST_STATEMENTS ? null : WRITES.get(WRITES.size() - 1);
                if (last != null && last[1] == write[1]) {
                    last[0] += digest;
                } else {
                    WRITES.add(write);
                }
            }
        }
        parameters = 0;
    }

    private static void endTransaction(int connection, boolean isUndone) {
        synchronized (WRITES) {
            for (int index = WRITES.size() - 1; index >= 0; index--) {
                if (WRITES.get(index)[1] == connection && isUndone) {
                    WRITES.remove(index);
                } else if (WRITES.get(index)[1] == connection) {
                    WRITES.get(index)[1] = 0;
                }
            }
        }
    }

    /** Adds what has happened since the last call. */
    static void report(StringBuilder report) {
        if (!isUsed) {
            return;
        }
        isUsed = false;
        Map<Long, Long> counts = new HashMap<>();
        synchronized (WRITES) {
            for (long[] write : WRITES) {
                counts.put(write[0], counts.getOrDefault(write[0], 0L) + 1);
            }
            WRITES.clear();
        }
        report.append("used\tdatabase\n").append(counts.isEmpty() ? "" : "target\tdatabase\n");
        for (Map.Entry<Long, Long> count : counts.entrySet()) {
            DifaRoot.reportChange(count.getKey(), 0, count.getValue(), DifaDigest.NO_KEY, report);
        }
    }

    /** A stream or another of the program's objects is never the same, as it cannot be read here. */
    private static long digest(Object value) {
        if (value == null || DifaDigest.isBoxed(value)) {
            return value == null ? 0 : DifaDigest.bitsOf(value) + 1;
        } else if (value instanceof byte[]) {
            return DifaSecrets.digestOfArray(value);
        }
        boolean isPlain = value instanceof Comparable && value.getClass().getName().startsWith("java.");
        return isPlain ? DifaSecrets.digest(value.toString()) : System.nanoTime();
    }

    private static synchronized void compilePatterns() {
        if (schema == null) {
            change = Pattern.compile("(?i)\\b(insert|(?<!for )update|delete|merge|call|into)\\b");
            read = Pattern.compile("(?i)[\\s(]*(select|with|values|show|explain)\\b");
            schema = Pattern.compile("(?i)\\s*(create|alter|drop|truncate)\\b");
        }
    }
}

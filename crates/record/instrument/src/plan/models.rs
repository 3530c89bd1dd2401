//! Models of well-known library methods. A method that no rule names writes the contents of all its operands.
//!
//! Changing a rule changes profiles, and so `RULES_VERSION`.

use difa_model::matches_wildcard;
use difa_trace::Model::{self, *};
use difa_trace::{Effect, Sharing, Target};
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, Mutex};

const TEXT: &str = "java.lang.String java.lang.CharSequence";
const BUILDERS: &str = "java.lang.StringBuilder java.lang.StringBuffer java.lang.Appendable java.util.StringJoiner";
const BOXES: &str = "java.lang.Boolean java.lang.Byte java.lang.Character java.lang.Short java.lang.Integer \
    java.lang.Long java.lang.Float java.lang.Double";
const VALUES: &str = "java.lang.Number java.lang.Enum java.lang.Class java.lang.Comparable java.lang.Math \
    java.lang.StrictMath java.math.* java.time.Instant java.time.Duration java.time.Local* java.util.Objects \
    java.util.Optional* java.util.Locale java.util.UUID java.util.regex.Pattern java.nio.charset.Charset";
const THROWABLES: &str = "java.lang.Throwable java.*Exception java.*Error";
const COLLECTIONS: &str = "java.lang.Iterable java.util.*Collection java.util.*List java.util.*Set java.util.*Map \
    java.util.*Queue java.util.*Deque java.util.Vector java.util.Stack java.util.Hashtable java.util.Dictionary \
    java.util.Properties java.util.*$KeySetView java.util.*Map$*Entry";
const ENTRIES: &str = "java.util.*Map$*Entry";
const ITERATORS: &str = "java.util.*Iterator* java.util.Enumeration java.util.StringTokenizer";
const SPLITERATORS: &str = "java.util.Spliterator java.util.Spliterator$*";
const FUNCTIONS: &str = "java.util.function.* java.util.Comparator java.util.Map$Entry";
const OUTPUTS: &str = "java.io.*Writer java.io.*OutputStream java.io.DataOutput java.io.ObjectOutput \
    java.util.zip.*OutputStream java.util.jar.JarOutputStream java.security.DigestOutputStream java.util.Formatter";
const INPUTS: &str = "java.io.*Reader java.io.*InputStream java.io.StreamTokenizer java.util.zip.*InputStream \
    java.util.jar.JarInputStream java.security.DigestInputStream java.util.Scanner";
const BUFFERS: &str = "java.nio.*Buffer";
const STREAMS: &str = "java.util.stream.*Stream java.util.stream.StreamSupport";
const FUTURES: &str = "java.util.concurrent.*Future java.util.concurrent.CompletionStage java.util.concurrent.*Task";
const EXECUTORS: &str = "java.util.concurrent.*Executor java.util.concurrent.*ExecutorService \
    java.util.concurrent.Executors java.util.concurrent.ForkJoinPool java.util.concurrent.*CompletionService \
    java.lang.Thread java.lang.Thread$Builder* java.util.Timer";

const FIELD_HANDLES: &str = "java.lang.invoke.VarHandle java.util.concurrent.atomic.*FieldUpdater";
const SETTINGS: &str = "java.util.Locale java.util.TimeZone java.security.Security java.util.prefs.Preferences \
    org.slf4j.MDC org.apache.logging.log4j.ThreadContext";

/// Classes as the call names them, methods, and the model. A method's pattern with a `(` covers its descriptor too.
type Rule = (&'static str, &'static str, Model);

/// The first rule that matches counts. `fixtures/library-models/matches.txt` lists what each one matches.
const RULES: &[Rule] = &[
    ("java.lang.Object [*", "clone", Clone),
    ("java.lang.Object [*", "*", Query),
    ("java.lang.System", "arraycopy", ArrayCopy),
    ("java.lang.System", "identityHashCode getProperty", Query),
    (THROWABLES, "get*Message getCause getStackTrace toString", Query),
    (THROWABLES, "<init>", Writes(0)),
    // State that no operand stands for. Files and properties need no rule, as the JVM says who uses them.
    (SETTINGS, "setDefault setProperty put* push setContextMap", Stores(Sharing::Class)),
    ("java.util.Locale java.util.TimeZone", "getDefault", Loads(Sharing::Class)),
    ("java.util.Locale java.util.TimeZone", "get*", Query),
    (SETTINGS, "get* peek pop keys export*", Loads(Sharing::Class)),
    ("java.sql.*Statement", "executeQuery", Loads(Sharing::Package)),
    ("java.sql.*Statement", "execute*", Stores(Sharing::Package)),
    // Fields that no instruction names
    (FIELD_HANDLES, "get getAcquire getOpaque getVolatile", UsesHandle { reads: true, writes: false }),
    (FIELD_HANDLES, "set* lazySet", UsesHandle { reads: false, writes: true }),
    (FIELD_HANDLES, "getAnd* *AndGet *ompareAnd*", UsesHandle { reads: true, writes: true }),
    ("java.lang.invoke.MethodHandle", "invoke*", UsesHandle { reads: true, writes: true }),
    ("java.lang.invoke.*Handle", "asType bindTo withInvoke* toMethodHandle", AdaptsHandle),
    ("java.lang.reflect.Field", "get getBoolean getByte getChar getShort getInt getLong getFloat getDouble", Query),
    ("java.lang.reflect.Field", "set setBoolean setByte setChar setShort setInt setLong setFloat setDouble", Writes(1)),
    ("sun.misc.Unsafe", "put*(Ljava/* getAnd* compareAnd*", UsesOffset { writes: true }),
    ("sun.misc.Unsafe", "get*(Ljava/*", UsesOffset { writes: false }),
    // Text and other values
    ("java.lang.CharSequence", "chars codePoints subSequence", View),
    (TEXT, "<init>", Writes(0)),
    (TEXT, "getChars getBytes(II[BI)V", Writes(3)),
    (TEXT, "*", Query),
    (BUILDERS, "getChars", Writes(3)),
    (BUILDERS, "chars codePoints", View),
    (BUILDERS, "toString length isEmpty capacity charAt codePoint* sub* indexOf lastIndexOf compareTo", Query),
    (BUILDERS, "offsetByCodePoints", Query),
    (BUILDERS, "*", Writes(0)),
    ("java.lang.Character", "toChars(I[CI)I", Writes(1)),
    (BOXES, "<init>", Writes(0)),
    (BOXES, "*", Query),
    (VALUES, "newInstance encode decode *(*Ljava/util/Random;)*", Default),
    (VALUES, "<init>", Writes(0)),
    (VALUES, "matcher splitAsStream", View),
    (VALUES, "*", Query),
    // Functions
    (FUNCTIONS, "andThen compose and or negate not minBy maxBy comparing* thenComparing* nulls* reversed", Composes),
    ("java.util.Comparator", "compare", Query),
    ("java.util.Collections", "reverseOrder", Composes),
    ("java.util.stream.Collectors", "*", Composes),
    ("java.util.stream.Collector java.util.stream.Gatherer", "of ofSequential andThen", Composes),
    ("java.util.stream.Gatherers", "*", Composes),
    // Arrays and collections
    ("java.util.Arrays", "fill sort setAll", Writes(0)),
    ("java.util.Arrays", "parallel*", Parallel { writes_first: true }),
    ("java.util.Arrays", "asList stream spliterator", View),
    ("java.util.Arrays", "*", Query),
    ("java.util.Collections", "unmodifiable* synchronized* checked* enumeration new*FromMap asLifoQueue", View),
    ("java.util.Collections", "sort reverse rotate swap fill copy replaceAll addAll", Writes(0)),
    ("java.util.Collections", "binarySearch min max frequency disjoint *ndexOfSubList singleton* nCopies", Query),
    ("java.util.Properties", "<init>", View),
    ("java.util.LinkedHashMap", "<init>(IFZ)V", Reorders),
    ("java.util.concurrent.ConcurrentHashMap", "forEach*(J* search* reduce*", Parallel { writes_first: false }),
    (ENTRIES, "<init>", Entries),
    (ENTRIES, "setValue", SetsEntry),
    (COLLECTIONS, "entrySet sequencedEntrySet", Entries),
    (COLLECTIONS, "*terator elements keys *KeySet keySet values sub* head* tail* descending* reversed", View),
    (COLLECTIONS, "stream parallelStream sequencedValues getMap", View),
    (COLLECTIONS, "size isEmpty empty contains* get* indexOf lastIndexOf search peek* element elementAt", Query),
    (COLLECTIONS, "first* last* floor* ceiling* lower* higher* hashCode equals toString clone forEach", Query),
    (COLLECTIONS, "of ofEntries entry copyOf comparator remainingCapacity mappingCount", Query),
    (COLLECTIONS, "toArray(Ljava/util/function/IntFunction;)*", Collects),
    (COLLECTIONS, "toArray copyInto", Writes(1)),
    (COLLECTIONS, "<init> add* put* set* insert* offer* push pop poll* take* remove* retainAll clear sort", Writes(0)),
    (COLLECTIONS, "replace* compute* merge", Writes(0)),
    (ITERATORS, "has* nextIndex previousIndex countTokens", Query),
    (ITERATORS, "next* previous forEachRemaining", Advances),
    (ITERATORS, "asIterator", Stage),
    (ITERATORS, "remove set add", Writes(0)),
    (SPLITERATORS, "estimateSize getExactSizeIfKnown characteristics hasCharacteristics getComparator", Query),
    (SPLITERATORS, "tryAdvance forEachRemaining", Advances),
    (SPLITERATORS, "trySplit", Stage),
    ("java.util.Spliterators", "iterator spliterator*", View),
    ("java.util.concurrent.atomic.*", "get([*", Writes(1)),
    ("java.util.concurrent.atomic.*", "get getPlain getAcquire getOpaque *Value sum length toString", Query),
    // Input and output
    ("java.io.File*Stream java.io.RandomAccessFile java.nio.channels.FileChannel", "getChannel map", View),
    ("java.lang.Process java.net.*URLConnection", "get*Stream *putReader *putWriter errorReader", View),
    ("java.io.PrintStream", "<init>", View),
    ("java.io.PrintStream", "*", Forwards),
    (OUTPUTS, "<init>", View),
    (OUTPUTS, "getBuffer out", Exposes),
    (OUTPUTS, "toString toByteArray toCharArray size", Query),
    (OUTPUTS, "writeTo", Writes(1)),
    (OUTPUTS, "write* append print* format newLine flush close", Writes(0)),
    (INPUTS, "<init>", View),
    (INPUTS, "lines tokens findAll", Stage),
    (INPUTS, "ready available markSupported getEncoding", Query),
    ("java.nio.channels.Channels", "new*", View),
    (BUFFERS, "wrap slice alignedSlice duplicate as*Buffer subSequence chars codePoints", View),
    (BUFFERS, "array", Exposes),
    (BUFFERS, "remaining has* capacity is* arrayOffset toString hashCode equals compareTo charAt length", Query),
    (BUFFERS, "mismatch position()* limit()* order()* get*(I)*", Query),
    (BUFFERS, "get*()* position limit order mark reset clear flip rewind", Advances),
    (BUFFERS, "get", ReadsInto),
    (BUFFERS, "put(Ljava/nio/*", Default),
    (BUFFERS, "put* append compact", Writes(0)),
    // Work that may run later, or on another thread
    (STREAMS, "collect toArray", Collects),
    (STREAMS, "*", Stage),
    (FUTURES, "get getNow join is* resultNow exceptionNow state toString", Query),
    (FUTURES, "completedFuture completedStage failedFuture failedStage", Query),
    (FUTURES, "complete completeExceptionally completeOnTimeout orTimeout obtrude*", Completes),
    (FUTURES, "<init> adapt*", Task),
    (FUTURES, "allOf anyOf", Gathers),
    (FUTURES, "thenCompose* exceptionallyCompose*", Follows { flattens: true }),
    (FUTURES, "then* handle* when* exceptionally* *Either* runAfter*", Follows { flattens: false }),
    (FUTURES, "supplyAsync runAsync completeAsync", Follows { flattens: false }),
    (FUTURES, "toCompletableFuture copy minimalCompletionStage", Follows { flattens: false }),
    (FUTURES, "cancel", Completes),
    (EXECUTORS, "invokeAll* invokeAny", Awaits),
    (EXECUTORS, "<init> *ubmit* execute invoke schedule* start* unstarted callable", Task),
];

/// The rule for a method, if there is one: its classes, its methods and its model. `owner` has dots.
pub fn library_rule(owner: &str, signature: &str) -> Option<&'static Rule> {
    static RULES_OF_OWNER: LazyLock<Mutex<FxHashMap<String, Vec<&Rule>>>> = LazyLock::new(Mutex::default);
    if !["java.", "[", "sun.misc.", "org.slf4j.", "org.apache.logging."].iter().any(|start| owner.starts_with(start)) {
        return None;
    }
    let name = signature.split_once('(').map_or(signature, |(name, _)| name);
    let names_owner = |rule: &&Rule| rule.0.split(' ').any(|pattern| matches_wildcard(pattern, owner));
    let names_method = |pattern: &str| matches_wildcard(pattern, if pattern.contains('(') { signature } else { name });
    let mut known = RULES_OF_OWNER.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let rules = known.entry(owner.to_owned()).or_insert_with(|| RULES.iter().filter(names_owner).collect());
    rules.iter().copied().find(|rule| rule.1.split(' ').any(names_method))
}

pub fn model_of(owner: &str, signature: &str) -> Model {
    library_rule(owner, signature).map_or(Default, |rule| rule.2.clone())
}

/// Whether a method writes the contents of any operand. `None` if it has no model.
pub fn writes_contents(owner: &str, signature: &str) -> Option<bool> {
    library_rule(owner, signature).map(|rule| !matches!(rule.2, Query | View | Entries | Composes | Exposes | Clone))
}

/// What calling a method through a reference does. A reference that is not bound gets its receiver as an argument.
pub fn target(owner: String, signature: String, is_bound: bool) -> Target {
    let model = model_of(&owner, &signature);
    let effect = match model {
        Default | Loads(_) | Stores(_) | Writes(0) | SetsEntry => Effect::Through,
        Advances | ReadsInto | Stage => Effect::Own,
        Forwards => Effect::Behind,
        Completes => Effect::Completion,
        _ => Effect::Nothing,
    };
    let writes_receiver = !is_bound && effect != Effect::Nothing && !signature.starts_with("<init>");
    let writes_arguments = writes_receiver || matches!(model, Default | ReadsInto | Writes(1..) | ArrayCopy);
    Target { owner, signature, effect, writes_arguments }
}

/// Whether a call can neither reach traced code nor synchronise with another thread, so that a path may run through it.
pub fn is_leaf(owner: &str, method: &str, parameters: &[&[u8]]) -> bool {
    let is_final = match owner.strip_prefix("java.lang.") {
        Some("Object") => return matches!(method, "<init>" | "getClass"),
        Some("System") => return method == "arraycopy",
        Some("String" | "StringBuilder" | "Math" | "StrictMath" | "invoke.StringConcatFactory") => true,
        // They read a property, which the JVM tells of while a call is pending.
        Some(_) if matches!(method, "getBoolean" | "getInteger" | "getLong") => false,
        Some("Boolean" | "Byte" | "Character" | "Short" | "Integer" | "Long" | "Float" | "Double") => true,
        _ => owner == "java.util.Arrays" || (owner.starts_with('[') && method == "clone"),
    };
    let has_no_callbacks = |parameter: &&[u8]| !parameter.ends_with(b";") || *parameter == b"Ljava/lang/String;";
    is_final && (parameters.iter().all(has_no_callbacks) || method == "equals" && owner != "java.util.Arrays")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_write_nothing_and_strangers_write_everything() {
        assert_eq!(model_of("java.util.Queue", "peek()Ljava/lang/Object;"), Query);
        assert_eq!(model_of("java.util.Queue", "offer(Ljava/lang/Object;)Z"), Writes(0));
        assert_eq!(model_of("java.nio.ByteBuffer", "get(I)B"), Query);
        assert_eq!(model_of("java.nio.ByteBuffer", "get()B"), Advances);
        assert_eq!(model_of("java.util.concurrent.BlockingQueue", "drainTo(Ljava/util/Collection;)I"), Default);
        assert_eq!(model_of("org.example.List", "size()I"), Default);
    }
}

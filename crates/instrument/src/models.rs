//! Models of well-known library methods. A method that no row names writes the contents of all its operands.
//!
//! Changing a row changes profiles, and so `RULES_VERSION`.

use difa_model::matches_wildcard;
use difa_trace::Model::{self, *};
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, Mutex};

const TEXT: &str = "java.lang.String java.lang.CharSequence";
const BUILDERS: &str = "java.lang.StringBuilder java.lang.StringBuffer java.lang.Appendable java.util.StringJoiner";
const BOXES: &str = "java.lang.Boolean java.lang.Byte java.lang.Character java.lang.Short java.lang.Integer \
    java.lang.Long java.lang.Float java.lang.Double";
const VALUES: &str = "java.lang.Number java.lang.Enum java.lang.Class java.lang.Comparable java.lang.Math \
    java.lang.StrictMath java.math.* java.time.Instant java.time.Duration java.time.Local* java.util.Objects \
    java.util.Optional* java.util.Locale java.util.UUID java.util.regex.Pattern java.nio.charset.Charset";
const COLLECTIONS: &str = "java.lang.Iterable java.util.*Collection java.util.*List java.util.*Set java.util.*Map \
    java.util.*Queue java.util.*Deque java.util.Vector java.util.Stack java.util.Hashtable java.util.Dictionary \
    java.util.Properties java.util.*Entry";
const ITERATORS: &str = "java.util.*Iterator* java.util.Enumeration java.util.StringTokenizer";
const OUTPUTS: &str = "java.io.*Writer java.io.*OutputStream java.io.DataOutput java.io.ObjectOutput \
    java.util.zip.*OutputStream java.util.jar.JarOutputStream java.security.DigestOutputStream java.util.Formatter";
const INPUTS: &str = "java.io.*Reader java.io.*InputStream java.io.StreamTokenizer java.util.zip.*InputStream \
    java.util.jar.JarInputStream java.security.DigestInputStream java.util.Scanner";
const BUFFERS: &str = "java.nio.*Buffer";
const FUTURES: &str = "java.util.concurrent.*Future java.util.concurrent.CompletionStage java.util.concurrent.*Task";
const EXECUTORS: &str = "java.util.concurrent.*Executor* java.util.concurrent.ForkJoinPool \
    java.util.concurrent.*CompletionService java.lang.Thread* java.util.Timer";

/// Classes as the call names them, methods, and the model. The first row that matches counts.
const MODELS: &[(&str, &str, Model)] = &[
    ("java.lang.Object", "clone", Clone),
    ("[*", "clone", Clone),
    ("java.lang.Object [*", "*", Query),
    ("java.lang.System", "arraycopy", ArrayCopy),
    ("java.lang.System", "identityHashCode getProperty", Query),
    ("java.lang.Throwable java.*Exception java.*Error", "get*Message getCause getStackTrace toString", Query),
    ("java.lang.Throwable java.*Exception java.*Error", "<init>", Writes(0)),
    // Text and other values
    (TEXT, "<init>", Writes(0)),
    (TEXT, "getChars getBytes", Writes(3)),
    (TEXT, "*", Query),
    (BUILDERS, "getChars", Writes(3)),
    (BUILDERS, "toString length isEmpty capacity charAt codePoint* sub* indexOf lastIndexOf compareTo", Query),
    (BUILDERS, "*", Writes(0)),
    ("java.lang.Character", "toChars", Writes(1)),
    (BOXES, "<init>", Writes(0)),
    (BOXES, "*", Query),
    (VALUES, "<init>", Writes(0)),
    (VALUES, "ifPresent* map flatMap filter or*", ReadsInto),
    (VALUES, "matcher", View),
    (VALUES, "newInstance encode decode", Default),
    (VALUES, "*", Query),
    // Arrays and collections
    ("java.util.Arrays", "fill sort parallelSort parallelPrefix setAll parallelSetAll", Writes(0)),
    ("java.util.Arrays", "asList stream spliterator", View),
    ("java.util.Arrays", "*", Query),
    ("java.util.Collections", "unmodifiable* synchronized* checked* enumeration new*FromMap asLifoQueue", View),
    ("java.util.Collections", "sort reverse rotate swap fill copy replaceAll addAll", Writes(0)),
    ("java.util.Collections", "binarySearch min max frequency disjoint *IndexOfSubList singleton* nCopies", Query),
    ("java.util.Properties", "<init>", View),
    (COLLECTIONS, "*terator elements keys *KeySet keySet values *ntrySet sub* head* tail* descending* reversed", View),
    (COLLECTIONS, "stream parallelStream sequenced*", View),
    (COLLECTIONS, "size isEmpty empty contains* get* indexOf lastIndexOf search peek* element elementAt", Query),
    (COLLECTIONS, "first* last* floor* ceiling* lower* higher* hashCode equals toString of* copyOf clone", Query),
    (COLLECTIONS, "toArray copyInto forEach", Writes(1)),
    (COLLECTIONS, "<init> add* put* set* insert* offer* push pop poll* take remove* retainAll clear sort", Writes(0)),
    (COLLECTIONS, "replace* compute* merge", Writes(0)),
    (ITERATORS, "has* nextIndex previousIndex countTokens", Query),
    (ITERATORS, "next* previous", Advances),
    (ITERATORS, "forEachRemaining", ReadsInto),
    (ITERATORS, "remove set add", Writes(0)),
    ("java.util.concurrent.atomic.*", "get getPlain getAcquire getOpaque *Value sum length toString", Query),
    // Input and output
    ("java.io.PrintStream", "<init>", View),
    ("java.io.PrintStream", "*", Forwards),
    (OUTPUTS, "<init>", View),
    (OUTPUTS, "getBuffer", View),
    (OUTPUTS, "toString toByteArray toCharArray size", Query),
    (OUTPUTS, "writeTo", Writes(1)),
    (OUTPUTS, "write* append print* format newLine flush close", Writes(0)),
    (INPUTS, "<init>", View),
    (INPUTS, "lines", Stage),
    (INPUTS, "ready available markSupported getEncoding", Query),
    ("java.nio.channels.Channels", "new*", View),
    (BUFFERS, "wrap slice duplicate as*Buffer array subSequence", View),
    (BUFFERS, "remaining has* capacity is* arrayOffset toString hashCode equals compareTo charAt length", Query),
    // Work that may run later, or on another thread
    ("java.util.stream.*Stream java.util.stream.StreamSupport", "*", Stage),
    ("java.util.stream.Collectors", "*", Task),
    (FUTURES, "get getNow join is* resultNow", Query),
    (FUTURES, "<init> adapt supplyAsync runAsync allOf anyOf", Task),
    (FUTURES, "then* handle* when* exceptionally* *Either* runAfter* toCompletableFuture copy", Stage),
    (EXECUTORS, "<init> submit execute invoke* schedule* start* unstarted callable", Task),
];

/// The model of a method. `owner` has dots.
pub fn model_of(owner: &str, method: &str) -> Model {
    static KNOWN: LazyLock<Mutex<FxHashMap<String, Vec<usize>>>> = LazyLock::new(Mutex::default);
    let any_matches = |patterns: &str, name| patterns.split(' ').any(|pattern| matches_wildcard(pattern, name));
    if !owner.starts_with("java.") && !owner.starts_with('[') {
        return Default;
    }
    let mut known = KNOWN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let rows_of_owner = || (0..MODELS.len()).filter(|&row| any_matches(MODELS[row].0, owner)).collect();
    let rows = known.entry(owner.to_owned()).or_insert_with(rows_of_owner);
    rows.iter().map(|&row| &MODELS[row]).find(|row| any_matches(row.1, method)).map_or(Default, |row| row.2.clone())
}

/// Whether a call can neither reach traced code nor synchronise with another thread, so that a path may run through it.
pub fn is_leaf(owner: &str, method: &str, parameters: &[&[u8]]) -> bool {
    let is_final = match owner.strip_prefix("java.lang.") {
        Some("Object") => return matches!(method, "<init>" | "getClass"),
        Some("System") => return method == "arraycopy",
        Some("String" | "StringBuilder" | "Math" | "StrictMath" | "invoke.StringConcatFactory") => true,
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
        assert_eq!(model_of("java.util.concurrent.ConcurrentHashMap", "get"), Query);
        assert_eq!(model_of("java.util.List", "add"), Writes(0));
        assert_eq!(model_of("java.util.List", "listIterator"), View);
        assert_eq!(model_of("java.util.concurrent.BlockingQueue", "drainTo"), Default);
        assert_eq!(model_of("org.example.List", "size"), Default);
    }
}

//! Which objects hold which after a call of a well-known library, and which calls look into the objects that are held.
//!
//! A [`Model`] says where a call's history goes. This says where its objects go, so that a later write to one of them
//! shows in whatever holds it. The rewriter asks which objects to report, and the collector what to do with them.

use crate::{CallKind, Model};
use difa_model::matches_wildcard;

/// Calls of any other library follow the default rule alone.
const WELL_KNOWN: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "org.w3c.dom.",
    "com.fasterxml.jackson.",
    "com.google.common.",
    "com.google.gson.",
    "kotlin.collections.",
    "org.apache.commons.collections",
    "org.json.",
];

/// Their objects are done with what they are given, and with what they give, once a call returns.
const FORGETFUL: &[&str] = &[
    "java.io.",
    "java.lang.invoke.",
    "java.lang.reflect.",
    "java.nio.",
    "java.text.",
    "java.time.",
    "java.util.logging.",
];

/// How the names of containers end, in `java.util` and `java.lang`.
const CONTAINERS: &str = "Iterable Collection List Set Map Queue Deque Vector Stack Hashtable Dictionary Properties \
    KeySetView Entry Iterator Enumeration Optional Reference ReferenceArray ThreadLocal Future Task CompletionStage";

/// The first rule that matches a container's method counts. Any other method may look into the elements.
const CONTAINER_RULES: &[(&str, Role)] = &[
    ("drainTo copyInto", Role::Drains),
    ("of ofNullable ofEntries entry copy copyOf clone toArray completed* failed* map flatMap filter or", Role::Copies),
    ("<init> add* put* set* insert* offer* push replace* compute* merge complete obtrudeValue", Role::Adds),
    ("lazySet getAndSet *ompareAnd* getAndUpdate updateAndGet *ccumulate*", Role::Adds),
    ("get* peek* element* first* last* poll* take* pop next* previous join resultNow orElse*", Role::Finds),
    ("floor* ceiling* lower* higher* removeFirst removeLast remove(I)*", Role::Finds),
    ("size is* empty has* containsKey clear forEach* ifPresent* stream", Role::Passes),
];

const HELPERS: &str = "java.util.Collections java.util.Arrays java.util.Objects";
const HELPER_RULES: &[(&str, Role)] = &[
    ("singleton* nCopies copyOf* list", Role::Copies),
    ("addAll fill copy replaceAll", Role::Adds),
    ("requireNonNull* isNull nonNull", Role::Passes),
];

const STREAM_RULES: &[(&str, Role)] = &[
    ("of* collect toList toArray min max reduce build", Role::Copies),
    ("add accept", Role::Adds),
    ("distinct sorted", Role::Inspects),
    ("find*", Role::Selects),
    ("*", Role::Passes),
];

/// The methods of other well-known classes that keep their arguments, and the static ones whose result does.
const KEEPING: &str = "<init> set* add* put* append* insert* with* register* init* push* offer* attach* replace* bind*";
const MAKING: &str = "of* from* copyOf new* create* wrap* *Of";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It reads all that its operands hold, and keeps nothing.
    Inspects,
    /// It looks into nothing that its first operand holds.
    Passes,
    /// As `Passes`, and gives an object that the receiver holds.
    Finds,
    /// As `Finds`, and the first operand keeps the others.
    Adds,
    /// Its first argument keeps what the receiver holds.
    Drains,
    /// Its result keeps the operands.
    Copies,
    /// As `Passes` and `Copies`.
    Selects,
    /// Nothing is known of it but its name.
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Holding {
    /// The receiver first.
    pub operands: Box<[OperandUse]>,
    pub keeper: Keeper,
    /// The receiver holds the result, whether or not we saw it go in.
    pub gives_member: bool,
    /// The result, or else the receiver, may write to what the call opens.
    pub gives_stream: bool,
}

/// The object that keeps the operands that are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keeper {
    #[default]
    Nobody,
    FirstOperand,
    SecondOperand,
    /// Or the object that is constructed.
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandUse {
    pub depth: Depth,
    pub kept: Kept,
    /// It is an array whose elements the probe reports, as stores into arrays do not say which object they store.
    pub is_unpacked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Contents,
    /// The objects that it holds flow into the call, and no further: the default rule says what the call gives.
    MembersIntoCall,
    Members,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    No,
    Itself,
    /// The objects that it holds now.
    Members,
    /// The keeper passes on to it what is written.
    AsOutput,
}

pub fn is_well_known(class: &str) -> bool {
    WELL_KNOWN.iter().any(|prefix| class.starts_with(prefix))
}

/// By a signature, or the descriptor of its result: whether a method returns a further stage of a stream or an iterator.
pub fn returns_stage(descriptor: &str) -> bool {
    let result = descriptor.rsplit(')').next().unwrap_or_default();
    ["Stream", "terator"].iter().any(|part| result.contains(part))
}

impl Holding {
    /// `owner` has dots. `parameters` are the descriptors in `signature`.
    pub fn of(owner: &str, signature: &str, parameters: &[&[u8]], kind: CallKind, model: &Model) -> Self {
        let (is_known, role) = (is_well_known(owner), role(owner, signature, model));
        let result = signature.rsplit_once(')').map_or("", |(_, result)| result);
        let is_forgetful = FORGETFUL.iter().any(|prefix| owner.starts_with(prefix));
        let keeps = match role {
            Role::Other if kind == CallKind::Static => is_named(MAKING, signature) && !is_forgetful,
            Role::Other => is_named(KEEPING, signature) && !is_forgetful,
            _ => matches!(role, Role::Adds | Role::Copies | Role::Selects),
        };
        let makes_output = role == Role::Other && parameters.iter().any(|it| is_output(it));
        let keeper = match role {
            _ if kind.initialises() && (keeps || makes_output) => Keeper::Result,
            Role::Drains => Keeper::SecondOperand,
            Role::Copies | Role::Selects if may_change(result) => Keeper::Result,
            Role::Other if may_change(result) && (makes_output || keeps && kind == CallKind::Static) => Keeper::Result,
            Role::Other if kind == CallKind::Static => Keeper::Nobody,
            Role::Other if makes_output && (keeps || is_named("set* add* connect", signature)) => Keeper::FirstOperand,
            Role::Other | Role::Adds if keeps => Keeper::FirstOperand,
            _ => Keeper::Nobody,
        };
        let first_depth = match role {
            Role::Passes | Role::Finds | Role::Adds | Role::Selects => Depth::Contents,
            _ => Depth::Members,
        };
        let is_copied = role == Role::Drains || keeper == Keeper::Result && role != Role::Other;
        let kept = if is_copied { Kept::Members } else { Kept::No };
        let receiver = kind.has_receiver().then_some(OperandUse { depth: first_depth, kept, is_unpacked: false });
        let arguments = parameters.iter().enumerate().map(|(index, &declared)| {
            let is_first = index == 0 && receiver.is_none();
            let is_unpacked = match declared {
                b"[Ljava/lang/Class;" => false,
                [b'[', b'L' | b'[', ..] if is_known => !is_named(MOVES_ELEMENTS, signature),
                _ => declared == b"[Ljava/lang/Object;" && index + 1 == parameters.len(),
            };
            let depth = match declared {
                _ if is_function(declared) || only_links(model) => Depth::Contents,
                [b'[', ..] if !is_known => Depth::MembersIntoCall,
                _ if is_first => first_depth,
                _ => Depth::Members,
            };
            let kept = match keeper {
                Keeper::Nobody => Kept::No,
                Keeper::FirstOperand if is_first => Kept::No,
                _ if makes_output && is_output(declared) => Kept::AsOutput,
                _ if !keeps || is_function(declared) || !may_change(&String::from_utf8_lossy(declared)) => Kept::No,
                _ if role == Role::Other || declared == b"Ljava/lang/Object;" => Kept::Itself,
                _ => Kept::Members,
            };
            OperandUse { depth, kept, is_unpacked }
        });
        let may_give_member = matches!(role, Role::Finds | Role::Adds) || role == Role::Other && !is_forgetful;
        Self {
            operands: receiver.into_iter().chain(arguments).collect(),
            keeper,
            gives_member: may_give_member && kind.has_receiver() && may_change(result),
            gives_stream: *model == Model::Default && is_stream(result),
        }
    }

    pub fn needs_result(&self) -> bool {
        self.keeper == Keeper::Result || self.gives_member || self.gives_stream
    }
}

/// These look into no element of an array that is not reported when it is next handed over.
const MOVES_ELEMENTS: &str = "binarySearch copyOf* copyInto fill setAll sort toArray";

fn role(owner: &str, signature: &str, model: &Model) -> Role {
    let by_rules = |rules: &[(&str, Role)]| rules.iter().find(|rule| is_named(rule.0, signature)).map(|rule| rule.1);
    let is_core = owner.starts_with("java.util.") || owner.starts_with("java.lang.");
    match model {
        Model::Entries if signature.starts_with("<init>") => Role::Adds,
        Model::Clone => Role::Selects,
        _ if only_links(model) || owner.starts_with("java.util.function.") => Role::Passes,
        _ if !is_well_known(owner) => Role::Inspects,
        _ if owner.starts_with("java.util.stream.") => by_rules(STREAM_RULES).unwrap_or(Role::Inspects),
        _ if HELPERS.split(' ').any(|it| it == owner) => by_rules(HELPER_RULES).unwrap_or(Role::Inspects),
        _ if is_core && CONTAINERS.split(' ').any(|it| owner.ends_with(it)) => {
            by_rules(CONTAINER_RULES).unwrap_or(Role::Inspects)
        }
        Model::Default | Model::Loads(_) | Model::Stores(_) => Role::Other,
        _ => Role::Inspects,
    }
}

/// What such a call makes shares the members of its operands, so it need not read them.
fn only_links(model: &Model) -> bool {
    use Model::*;
    matches!(model, View | Entries | Exposes | Composes | Task | Follows { .. } | Gathers | Awaits | ArrayCopy)
        || matches!(model, Lambda(_) | MethodReference(_) | Reference(_))
}

/// A pattern with a `(` covers the descriptor too.
fn is_named(patterns: &str, signature: &str) -> bool {
    let name = signature.split_once('(').map_or(signature, |(name, _)| name);
    patterns.split(' ').any(|pattern| matches_wildcard(pattern, if pattern.contains('(') { signature } else { name }))
}

/// By a descriptor: whether it may be an object that is worth holding. An array of primitives is copied, as a rule.
pub fn may_change(declared: &str) -> bool {
    const VALUES: &str = "String; Boolean; Byte; Character; Short; Integer; Long; Float; Double; Class;";
    let element = declared.trim_start_matches('[');
    let is_value = |name: &str| VALUES.split(' ').any(|value| value == name);
    declared.starts_with("[[") || element.starts_with('L') && !element.strip_prefix("Ljava/lang/").is_some_and(is_value)
}

/// By a descriptor: whether it is one of the JDK's functional interfaces.
pub fn is_function(declared: &[u8]) -> bool {
    let names: [&[u8]; 3] = [b"Ljava/lang/Runnable;", b"Ljava/util/concurrent/Callable;", b"Ljava/util/Comparator;"];
    declared.starts_with(b"Ljava/util/function/") || names.contains(&declared)
}

fn is_output(declared: &[u8]) -> bool {
    let ends: [&[u8]; 6] =
        [b"OutputStream;", b"Writer;", b"/Appendable;", b"/PrintStream;", b"/logging/Handler;", b"/PipedReader;"];
    declared == b"Ljava/io/PipedInputStream;" || ends.iter().any(|end| declared.ends_with(end))
}

fn is_stream(declared: &str) -> bool {
    let is_of_jdk = declared.starts_with("Ljava/io/") || declared.starts_with("Ljava/nio/");
    is_of_jdk && ["Stream;", "Reader;", "Writer;", "Channel;", "Buffer;"].iter().any(|end| declared.ends_with(end))
}

//! How a profiled class differs from the new build's.

use super::build::{Build, BuiltClass};
use difa_classfile::access;
use difa_model::{ClassInfo, FieldInfo, MethodInfo};
use std::collections::BTreeSet;

pub const INITIALIZER: &str = "<clinit>()V";
/// JVMS 4.6: the method is not in the source, so only the compiler's own code calls it.
const SYNTHETIC: u16 = 0x1000;
/// What `Object` declares, and what serialisation looks for by name.
const CALLED_BY_THE_JDK: [&str; 10] = [
    "equals",
    "hashCode",
    "toString",
    "clone",
    "finalize",
    "readObject",
    "readObjectNoData",
    "readResolve",
    "writeObject",
    "writeReplace",
];
/// Annotations that give a method no part in other tests.
const SELF_CONTAINED: [&str; 7] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Deprecated", "SafeVarargs"];

#[derive(Default)]
pub struct Changes {
    /// The signatures of the methods that differ or are gone.
    pub methods: BTreeSet<String>,
    /// A change that can affect whatever uses the class, in words that follow "which".
    pub of_class: Option<String>,
}

impl Changes {
    /// `is_profiled` tells the builds that some test ran, and which so belong to another module than `old` does.
    pub fn between(old: &ClassInfo, build: &Build, is_profiled: impl Fn(&ClassInfo) -> bool) -> Self {
        let candidates = build.named(&old.name);
        let mut changes = Self::default();
        if candidates.is_empty() {
            changes.of_class = Some("is gone".into());
        }
        let intact_in: Vec<_> =
            candidates.iter().filter(|new| new.info.checksum == old.checksum).map(|new| new.root).collect();
        let may_replace =
            |new: &&BuiltClass| intact_in.is_empty() || !(intact_in.contains(&new.root) || is_profiled(&new.info));
        for new in candidates.iter().filter(may_replace) {
            let differs =
                |old: &&MethodInfo| new.info.method(&old.signature).is_none_or(|new| new.checksum != old.checksum);
            changes.methods.extend(old.methods.iter().filter(differs).map(|method| method.signature.clone()));
            changes.of_class = changes.of_class.or_else(|| change_of_class(old, new, build));
        }
        changes
    }
}

fn change_of_class(old: &ClassInfo, built: &BuiltClass, build: &Build) -> Option<String> {
    let new = &built.info;
    if (&old.superclass, &old.interfaces) != (&new.superclass, &new.interfaces) {
        return Some("has other supertypes".into());
    }
    if old.declaration_checksum != new.declaration_checksum {
        return Some("has other modifiers, annotations or type parameters".into());
    }
    let lacks = |class: &ClassInfo, field: &FieldInfo| !class.fields.contains(field);
    let changed_field = new.fields.iter().find(|it| lacks(old, it)).or(old.fields.iter().find(|it| lacks(new, it)));
    if let Some(field) = changed_field {
        return Some(format!("differs in the field {}", field.name));
    }
    new.methods.iter().find_map(|method| {
        let signature = &method.signature;
        let annotations = &built.methods[signature].annotations;
        let is_found_by_reflection =
            !annotations.is_empty() && !annotations.iter().any(|name| SELF_CONTAINED.contains(&name.as_str()));
        match old.method(signature) {
            Some(old) if old.checksum == method.checksum => None,
            Some(old) if old.access != method.access => Some(format!("has other modifiers on {signature}")),
            _ if is_found_by_reflection => Some(format!("differs in the annotated method {signature}")),
            None if signature == INITIALIZER => Some("has a new static initialiser".into()),
            None if may_override(&new.name, method, build) => Some(format!("has the new override {signature}")),
            _ => None,
        }
    })
}

/// Whether code that has not changed could come to call a new method.
fn may_override(class: &str, method: &MethodInfo, build: &Build) -> bool {
    let name = method.signature.split('(').next().unwrap_or_default();
    if CALLED_BY_THE_JDK.contains(&name) {
        return true;
    }
    let is_lambda = method.access & SYNTHETIC != 0 && method.access & access::STATIC != 0;
    if name == "<init>" || is_lambda || method.access & access::PRIVATE != 0 {
        return false;
    }
    // A subclass may inherit the method as its answer to one of its own interfaces.
    let descendants = build.descendants(class);
    let mut relatives =
        descendants.iter().flat_map(|class| build.ancestry(class)).filter(|it| !descendants.contains(it));
    relatives.any(|relative| match build.named(relative) {
        [] => !["java.lang.Object", "java.io.Serializable", "java.lang.Cloneable"].contains(&relative),
        _ => build.declares(relative, &method.signature),
    })
}

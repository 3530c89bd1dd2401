//! How a profiled class differs from the new build's.

use super::edit::Edit;
use crate::world::body::{Body, Op, name_of};
use crate::world::build::Build;
use crate::world::class::{ANNOTATION, Class, INITIALIZER, SYNTHETIC, simple_name};
use crate::world::test_methods::marks_test;
use difa_classfile::{access, opcode};
use difa_model::{ClassInfo, FieldInfo, MethodInfo};
use std::collections::{BTreeMap, BTreeSet};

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
const INERT: [&str; 2] = ["Deprecated", "SafeVarargs"];

#[derive(Default)]
pub struct Changes {
    /// By signature: the methods that differ or are gone.
    pub methods: BTreeMap<String, Edit>,
    /// A change that can affect whatever uses the class, in words that follow "which".
    pub of_class: Option<String>,
    /// The fields that are new, gone or declared otherwise. Code that does not name them sees that only by reflection.
    pub fields: BTreeSet<String>,
    /// Likewise a method.
    pub declared_method: Option<String>,
    /// Whether a framework that scans for classes could see it differently.
    pub is_redeclared: bool,
}

impl Changes {
    /// `is_profiled` tells the builds that the store knows, and which so belong to another module than `old` does.
    pub fn between(old: &Class, build: &Build, is_profiled: impl Fn(&ClassInfo) -> bool) -> Self {
        let candidates = build.named(&old.info.name);
        let mut changes = Self::default();
        if candidates.is_empty() {
            (changes.of_class, changes.is_redeclared) = (Some("is gone".into()), true);
            changes.methods.extend(old.info.methods.iter().map(|method| (method.signature.clone(), Edit::whole())));
        }
        let intact_in: Vec<_> =
            candidates.iter().filter(|new| new.info.checksum == old.info.checksum).map(|new| new.root).collect();
        let may_replace =
            |new: &&Class| intact_in.is_empty() || !(intact_in.contains(&new.root) || is_profiled(&new.info));
        for new in candidates.iter().filter(may_replace) {
            changes.compare_code(old, new);
            changes.compare_fields(old, new, build);
            changes.compare_methods(old, new, build);
            changes.compare_remainder(old, new);
            changes.compare_declaration(old, new);
        }
        changes
    }

    /// JaCoCo's probes carry over only by whole methods. `probe_count` is how many it gave `old`.
    pub fn compare_probes(&mut self, old: &Class, build: &Build, probe_count: u32) {
        if build.with_checksum(old.info.checksum).is_some() {
            return;
        }
        let is_understood = old.probes().is_some_and(|probes| probes.count() == probe_count as usize);
        for MethodInfo { signature, .. } in old.info.methods.iter().filter(|method| !method.blocks.is_empty()) {
            if !is_understood || !build.named(&old.info.name).iter().all(|new| old.has_same_probes(new, signature)) {
                self.methods.entry(signature.clone()).or_default().change_points.extend(Edit::whole().change_points);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.methods.is_empty() && self.of_class.is_none() && self.fields.is_empty() && self.declared_method.is_none()
    }

    fn compare_code(&mut self, old: &Class, new: &Class) {
        for method in old.info.methods.iter().filter(|method| !new.info.methods.iter().any(|it| is_same(it, method))) {
            let edit = edit_of(old, new, &method.signature);
            if !edit.change_points.is_empty() {
                self.methods.entry(method.signature.clone()).or_default().change_points.extend(edit.change_points);
                self.methods.entry(method.signature.clone()).or_default().lost_blocks.extend(edit.lost_blocks);
            }
        }
        if old.info.method(INITIALIZER).is_none()
            && new.info.method(INITIALIZER).is_some()
            && !edit_of(old, new, INITIALIZER).change_points.is_empty()
        {
            self.of_class = Some("has a new static initialiser".into());
        }
    }

    fn compare_fields(&mut self, old: &Class, new: &Class, build: &Build) {
        let only_in = |one: &Class, other: &Class| -> Vec<_> {
            let differs = |field: &&FieldInfo| field.access & SYNTHETIC == 0 && !other.info.fields.contains(field);
            one.info.fields.iter().filter(differs).map(|field| field.name.clone()).collect()
        };
        for field in [only_in(old, new), only_in(new, old)].concat() {
            let others = build.ancestry(&new.info.name).into_iter().filter(|&class| class != new.info.name);
            let hides = others.flat_map(|class| build.named(class)).any(|class| class.has_field(&field));
            // A test framework's own reflection is not recorded.
            let is_annotated = [old, new].iter().any(|class| class.details().is_some_and(|it| it.has_annotated_fields));
            if hides || is_annotated {
                self.of_class = Some(format!("differs in the field {field}"));
            }
            self.fields.insert(field);
        }
    }

    fn compare_methods(&mut self, old: &Class, new: &Class, build: &Build) {
        let is_test = |class: &Class, signature: &str| {
            class.method(signature).is_some_and(|it| it.annotations.iter().any(|name| marks_test(name, build)))
        };
        for method in new.info.methods.iter().filter(|it| it.signature != INITIALIZER && !is_test(new, &it.signature)) {
            let (signature, before) = (&method.signature, old.info.method(&method.signature));
            if before.is_some_and(|before| is_same(before, method)) {
                continue;
            }
            let annotations = new.method(signature).map_or(&[][..], |method| &method.annotations);
            let mut annotations = annotations.iter().map(|name| simple_name(name)).filter(|name| !INERT.contains(name));
            let is_redeclared = match (old.method(signature), new.method(signature), before) {
                (Some(old), Some(new), _) => old.declaration != new.declaration,
                (.., Some(before)) => before.access != method.access || annotations.clone().next().is_some(),
                _ => true,
            };
            // A framework may answer for such a method from what it returned in another test.
            if annotations.any(|name| is_redeclared || name.contains("Cache") || name.contains("Memo")) {
                self.of_class = Some(format!("differs in the annotated method {signature}"));
            } else if before.is_none_or(|it| it.access != method.access) && may_override(&new.info.name, method, build)
            {
                let change = if before.is_some() { "other modifiers on" } else { "the new override" };
                self.of_class = Some(format!("has {change} {signature}"));
            }
            if is_redeclared && method.access & SYNTHETIC == 0 {
                self.declared_method = Some(signature.clone());
            }
        }
        let is_gone = |method: &&MethodInfo| {
            let signature = &method.signature;
            method.access & SYNTHETIC == 0 && signature != INITIALIZER && new.info.method(signature).is_none()
        };
        let gone = old.info.methods.iter().filter(is_gone).find(|method| !is_test(old, &method.signature));
        self.declared_method = self.declared_method.take().or(gone.map(|method| method.signature.clone()));
    }

    /// Parameter names, type annotations and whatever else only reflection shows.
    fn compare_remainder(&mut self, old: &Class, new: &Class) {
        let Some((before, after)) = old.details().zip(new.details()) else { return };
        let (rest, new_rest) = (&before.remainder, &after.remainder);
        if rest.class != new_rest.class {
            (self.of_class, self.is_redeclared) = (Some("is declared otherwise".into()), true);
        }
        if rest.member_classes != new_rest.member_classes {
            self.declared_method.get_or_insert_with(|| "list of its nested classes".into());
        }
        for (field, digest) in old.info.fields.iter().zip(&rest.fields) {
            if new.info.fields.iter().zip(&new_rest.fields).any(|it| it.0.name == field.name && it.1 != digest) {
                self.fields.insert(field.name.clone());
                if after.has_annotated_fields {
                    self.of_class = Some(format!("differs in the field {}", field.name));
                }
            }
        }
        for (at, MethodInfo { signature, access, .. }) in old.info.methods.iter().enumerate() {
            let Some(new_at) = new.info.methods.iter().position(|it| it.signature == *signature) else { continue };
            let is_redeclared = rest.methods[at] != new_rest.methods[new_at];
            if access & SYNTHETIC == 0
                && (is_redeclared || rest.parameter_names[at] != new_rest.parameter_names[new_at])
            {
                self.declared_method.get_or_insert_with(|| signature.clone());
            }
            // A test framework's own reflection is not recorded.
            if is_redeclared && after.methods.get(signature).is_some_and(|it| !it.annotations.is_empty()) {
                self.methods.entry(signature.clone()).or_default().change_points.extend(Edit::whole().change_points);
            }
        }
    }

    fn compare_declaration(&mut self, old: &Class, new: &Class) {
        let change = if (&old.info.superclass, &old.info.interfaces) != (&new.info.superclass, &new.info.interfaces) {
            "has other supertypes".to_owned()
        } else if old.info.declaration_checksum != new.info.declaration_checksum {
            "has other modifiers, annotations or type parameters".to_owned()
        } else if let Some(element) = self.declared_method.as_ref().filter(|_| new.has_flag(ANNOTATION)) {
            format!("differs in the element {}", name_of(element))
        } else {
            // Scanners look at the annotations of members too.
            self.is_redeclared |= self.of_class.as_ref().is_some_and(|change| change.contains("annotated method"));
            return;
        };
        (self.of_class, self.is_redeclared) = (Some(change), true);
    }
}

fn is_same(one: &MethodInfo, other: &MethodInfo) -> bool {
    one.checksum == other.checksum && one.signature == other.signature
}

fn edit_of(old: &Class, new: &Class, signature: &str) -> Edit {
    if signature == INITIALIZER && old.details().is_some() && new.details().is_some() {
        let is_one_sided = |op: &Op| {
            let field = op.field(opcode::PUTSTATIC).filter(|field| field.owner == old.info.name);
            field.is_some_and(|field| old.has_field(&field.signature) != new.has_field(&field.signature))
        };
        let empty = Body::empty();
        return Edit::between(
            old.body(signature).unwrap_or(&empty),
            new.body(signature).unwrap_or(&empty),
            &is_one_sided,
        );
    }
    let methods = old.method(signature).zip(new.method(signature));
    let Some((before, after)) = methods else { return Edit::whole() };
    let bodies = before.body.as_ref().zip(after.body.as_ref());
    let mut edit = bodies.map_or_else(Edit::whole, |(old, new)| Edit::between(old, new, &|_| false));
    if before.declaration != after.declaration {
        edit.change_points.extend(Edit::whole().change_points);
    }
    edit
}

/// Whether code that has not changed could come to call a new method.
fn may_override(class: &str, method: &MethodInfo, build: &Build) -> bool {
    let name = name_of(&method.signature);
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
    relatives.any(|relative| match (build.named(relative), relative) {
        ([], "java.lang.Object" | "java.io.Serializable" | "java.lang.Cloneable") => false,
        ([], "junit.framework.TestCase") => !name.starts_with("test"),
        ([], _) => true,
        _ => build.declares(relative, &method.signature),
    })
}

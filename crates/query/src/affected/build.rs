//! The classes of a new build, and what their methods refer to.

use crate::files::Files;
use anyhow::{Context, Result, ensure};
use difa_classfile::{ClassFile, Code, Constant, Member, Operand, Reader, opcode, text};
use difa_model::ClassInfo;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub struct Build {
    /// Modules and multi-release jars may each hold a class of one name.
    classes: FxHashMap<String, Vec<BuiltClass>>,
    /// By class: its direct subtypes.
    subtypes: FxHashMap<String, Vec<String>>,
}

pub(super) struct BuiltClass {
    pub info: ClassInfo,
    /// Which of the folders and jars holds it.
    pub root: usize,
    /// By signature.
    pub methods: FxHashMap<String, References>,
}

#[derive(Default)]
pub(super) struct References {
    /// Every class that its code names, and every string that could name one.
    pub classes: BTreeSet<String>,
    /// The owner and signature of the methods that it calls or makes handles of.
    pub calls: BTreeSet<(String, String)>,
    /// The owner and name of the static fields that it reads or writes.
    pub statics: BTreeSet<(String, String)>,
    /// Those that it writes, or whose objects it could change.
    pub altered_statics: BTreeSet<(String, String)>,
    /// The simple names of the annotations that reflection sees on it.
    pub annotations: Vec<String>,
}

impl Build {
    /// From folders, jars and class files.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut build = Self { classes: FxHashMap::default(), subtypes: FxHashMap::default() };
        for (root, path) in paths.iter().enumerate() {
            let mut files = Files::open(path, "class")?;
            let names: Vec<_> = files.names.iter().filter(|name| name.ends_with(".class")).cloned().collect();
            let contents = names.iter().map(|name| files.read(name)).collect::<Result<Vec<_>>>()?;
            let parsed: Vec<_> = contents.par_iter().map(|bytes| BuiltClass::parse(bytes, root)).collect();
            for (name, class) in names.iter().zip(parsed) {
                build.add(class.with_context(|| format!("cannot read {}: build it again", files.place(name)))?);
            }
        }
        let first = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
        ensure!(!build.classes.is_empty(), "there are no classes in {first}: compile first, or name other --classes");
        Ok(build)
    }

    fn add(&mut self, class: BuiltClass) {
        for supertype in class.info.superclass.iter().chain(&class.info.interfaces) {
            self.subtypes.entry(supertype.clone()).or_default().push(class.info.name.clone());
        }
        self.classes.entry(class.info.name.clone()).or_default().push(class);
    }

    pub(super) fn named(&self, class: &str) -> &[BuiltClass] {
        self.classes.get(class).map_or(&[], Vec::as_slice)
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = &BuiltClass> {
        self.classes.values().flatten()
    }

    pub(super) fn references<'a>(&'a self, class: &str, signature: &str) -> impl Iterator<Item = &'a References> {
        self.named(class).iter().filter_map(move |class| class.methods.get(signature))
    }

    pub(super) fn declares(&self, class: &str, signature: &str) -> bool {
        self.references(class, signature).next().is_some()
    }

    /// The class and all its supertypes, as far as the build tells them.
    pub(super) fn ancestry<'a>(&'a self, class: &'a str) -> BTreeSet<&'a str> {
        closure(class, |class| {
            self.named(class).iter().flat_map(|class| class.info.superclass.iter().chain(&class.info.interfaces))
        })
    }

    /// The class and all its subtypes.
    pub(super) fn descendants<'a>(&'a self, class: &'a str) -> BTreeSet<&'a str> {
        closure(class, |class| self.subtypes.get(class).into_iter().flatten())
    }
}

fn closure<'a, Next: Iterator<Item = &'a String>>(first: &'a str, next: impl Fn(&'a str) -> Next) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![first]);
    while let Some(class) = pending.pop() {
        if found.insert(class) {
            pending.extend(next(class).map(String::as_str));
        }
    }
    found
}

impl BuiltClass {
    fn parse(bytes: &[u8], root: usize) -> Result<Self> {
        let class = ClassFile::parse(bytes)?;
        let info = difa_instrument::describe(&class)?;
        let bootstrap_methods = class.bootstrap_methods()?;
        let mut methods = FxHashMap::default();
        for (method, described) in class.methods.iter().zip(&info.methods) {
            methods.insert(described.signature.clone(), References::of(&class, method, &bootstrap_methods)?);
        }
        Ok(Self { info, root, methods })
    }
}

impl References {
    fn of(class: &ClassFile, method: &Member, bootstrap_methods: &[(u16, Vec<u16>)]) -> Result<Self> {
        let annotations = method.attribute("RuntimeVisibleAnnotations").map(|mut body| {
            // The JVM loads a class whose annotations are malformed.
            body.list(|body| annotation_name(class, body, 0)).unwrap_or_else(|_| vec![String::new()])
        });
        let mut found = Self { annotations: annotations.unwrap_or_default(), ..Self::default() };
        let Some(code) = Code::of(class, method)? else { return Ok(found) };
        let mut pending: Vec<_> = code.handlers.iter().map(|handler| (opcode::LDC, handler.catch_type)).collect();
        pending.extend(code.instructions.iter().filter_map(|instruction| match instruction.operand {
            Operand::Constant(index) | Operand::MultiArray { class: index, .. } => Some((instruction.opcode, index)),
            _ => None,
        }));
        let mut seen = BTreeSet::new();
        while let Some((opcode, index)) = pending.pop() {
            match class.pool.get(index) {
                _ if !seen.insert((opcode, index)) => {}
                Constant::Named { text, .. } => drop(found.classes.insert(element_class(class.pool.utf8(text)?))),
                Constant::Member { .. } => found.add_member(opcode, class.pool.member(index)?),
                Constant::MethodHandle { member, .. } => pending.push((opcode, member)),
                Constant::Dynamic { bootstrap, .. } => {
                    let (handle, arguments) =
                        bootstrap_methods.get(usize::from(bootstrap)).cloned().unwrap_or_default();
                    pending.extend(arguments.into_iter().chain([handle]).map(|index| (opcode, index)));
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn add_member(&mut self, opcode: u8, member: difa_classfile::MemberRef) {
        let (owner, name, descriptor) = (element_class(member.owner), text(member.name), text(member.descriptor));
        if descriptor.starts_with('(') {
            self.calls.insert((owner.clone(), [name, descriptor].concat()));
        } else if matches!(opcode, opcode::GETSTATIC | opcode::PUTSTATIC) {
            let field = (owner.clone(), name.into_owned());
            if opcode == opcode::PUTSTATIC || (descriptor.len() > 1 && descriptor != "Ljava/lang/String;") {
                self.altered_statics.insert(field.clone());
            }
            self.statics.insert(field);
        }
        self.classes.insert(owner);
    }
}

/// `a/b/C`, `La/b/C;` and `[[La/b/C;` as `a.b.C`.
fn element_class(name: &[u8]) -> String {
    let name = text(name);
    let in_descriptor = name.trim_start_matches('[').strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    in_descriptor.unwrap_or(&name).replace('/', ".")
}

/// Reads past an annotation (JVMS 4.7.16).
fn annotation_name(class: &ClassFile, body: &mut Reader, depth: u8) -> difa_classfile::Result<String> {
    let name = element_class(class.pool.utf8(body.u16()?)?);
    body.list(|body| body.u16().and_then(|_| skip_element(class, body, depth)))?;
    Ok(name.rsplit(['.', '$']).next().unwrap_or_default().to_owned())
}

fn skip_element(class: &ClassFile, body: &mut Reader, depth: u8) -> difa_classfile::Result<()> {
    let depth = depth.checked_add(1).ok_or_else(|| body.malformed("annotations nest too deeply"))?;
    match body.u8()? {
        b'@' => annotation_name(class, body, depth).map(drop),
        b'[' => body.list(|body| skip_element(class, body, depth)).map(drop),
        tag => body.bytes(if tag == b'e' { 4 } else { 2 }).map(drop),
    }
}

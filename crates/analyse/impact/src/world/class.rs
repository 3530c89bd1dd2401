//! One build of a class. Its code is read only when a change makes it matter.

use super::body::{Body, element_class};
use super::probes::ClassProbes;
use difa_classfile::{Attribute, ClassFile, Code, Reader, Result, text};
use difa_instrument::Remainder;
use difa_model::{Checksum, ClassInfo, FieldInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

/// JVMS 4.1, 4.5 and 4.6.
pub const ABSTRACT: u16 = 0x0400;
pub const SYNTHETIC: u16 = 0x1000;
pub const ANNOTATION: u16 = 0x2000;
pub const INITIALIZER: &str = "<clinit>()V";

pub struct Class {
    pub info: ClassInfo,
    /// Which of a build's folders and jars holds it.
    pub root: usize,
    /// Empty if the store has only the `info`.
    bytes: Vec<u8>,
    details: OnceLock<Option<Details>>,
    probes: OnceLock<Option<ClassProbes>>,
}

pub struct Details {
    pub access: u16,
    pub remainder: Remainder,
    /// Those that reflection sees, here and in `Method`.
    pub annotations: Vec<String>,
    pub has_annotated_fields: bool,
    /// The classes in its descriptors, generic signatures and annotations.
    pub mentions: FxHashSet<String>,
    /// By signature.
    pub methods: FxHashMap<String, Method>,
}

pub struct Method {
    /// Of all but the code.
    pub declaration: Checksum,
    pub annotations: Vec<String>,
    pub body: Option<Body>,
}

impl Class {
    pub fn parse(bytes: Vec<u8>, root: usize) -> Result<Self> {
        let info = difa_instrument::describe(&ClassFile::parse(&bytes)?)?;
        Ok(Self { info, root, bytes, details: OnceLock::new(), probes: OnceLock::new() })
    }

    pub fn without_code(info: ClassInfo) -> Self {
        Self { info, root: 0, bytes: Vec::new(), details: OnceLock::new(), probes: OnceLock::new() }
    }

    pub fn details(&self) -> Option<&Details> {
        self.details.get_or_init(|| self.read_details().ok()).as_ref()
    }

    /// JaCoCo's.
    pub fn probes(&self) -> Option<&ClassProbes> {
        self.probes.get_or_init(|| ClassProbes::of(&self.bytes).ok()).as_ref()
    }

    /// Whether a method's probes mean the same in another build.
    pub fn has_same_probes<'a>(&'a self, other: &'a Self, signature: &str) -> bool {
        let key = |class: &'a Self| {
            Some((class.info.method(signature)?.checksum, &class.probes()?.method(signature)?.probes))
        };
        key(self).is_some_and(|own| Some(own) == key(other))
    }

    pub fn method(&self, signature: &str) -> Option<&Method> {
        self.details()?.methods.get(signature)
    }

    pub fn body(&self, signature: &str) -> Option<&Body> {
        self.method(signature)?.body.as_ref()
    }

    pub fn has_flag(&self, flag: u16) -> bool {
        self.details().is_some_and(|details| details.access & flag != 0)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    pub fn field(&self, name: &str) -> Option<&FieldInfo> {
        self.info.fields.iter().find(|field| field.name == name)
    }

    fn read_details(&self) -> Result<Details> {
        let (class, mut without_code) = (ClassFile::parse(&self.bytes)?, ClassFile::parse(&self.bytes)?);
        without_code.methods.iter_mut().for_each(|method| method.attributes.retain(|it| it.name != b"Code"));
        let declarations = difa_instrument::describe(&without_code)?.methods;
        let bootstrap_methods = class.bootstrap_methods()?;
        let mut methods = FxHashMap::default();
        for ((method, info), declaration) in class.methods.iter().zip(&self.info.methods).zip(declarations) {
            let mut body =
                Code::of(&class, method)?.map(|code| Body::of(&class, &code, &bootstrap_methods)).transpose()?;
            body.iter_mut().for_each(|body| body.set_blocks(&info.blocks.iter().map(|block| block.offset).collect()));
            let annotations = annotations(&class, &method.attributes);
            methods.insert(info.signature.clone(), Method { declaration: declaration.checksum, annotations, body });
        }
        let mut mentions = FxHashSet::default();
        for descriptor in (1..class.pool.count()).filter_map(|index| class.pool.utf8(index).ok()).map(text) {
            let names = descriptor.split([';', '<']).filter_map(|part| Some(part.split_once('L')?.1.replace('/', ".")));
            mentions.extend(names);
        }
        Ok(Details {
            access: class.access,
            remainder: difa_instrument::remainder(&class)?,
            annotations: annotations(&class, &class.attributes),
            has_annotated_fields: class.fields.iter().any(|field| !annotations(&class, &field.attributes).is_empty()),
            mentions,
            methods,
        })
    }
}

/// Of all by which a framework may find tests in a class or its subtypes. `None` if it cannot be read.
pub fn digest_of_declarations(bytes: &[u8]) -> Option<Vec<Checksum>> {
    let mut class = ClassFile::parse(bytes).ok()?;
    class.methods.retain(|method| method.access & SYNTHETIC == 0);
    class.methods.iter_mut().for_each(|method| method.attributes.retain(|it| it.name != b"Code"));
    let info = difa_instrument::describe(&class).ok()?;
    let fields = info.fields.iter().filter(|field| !field.is_constant).map(|field| field.checksum);
    let names = info.methods.iter().map(|method| xxhash_rust::xxh3::xxh3_64(method.signature.as_bytes()));
    Some(
        fields
            .chain(names)
            .chain(info.methods.iter().map(|it| it.checksum))
            .chain([info.declaration_checksum])
            .collect(),
    )
}

/// Without its package and the classes around it.
pub fn simple_name(class: &str) -> &str {
    class.rsplit(['.', '$']).next().unwrap_or_default()
}

/// The compiler numbers such classes, and local ones.
pub fn is_anonymous(class: &str) -> bool {
    class.rsplit_once('$').is_some_and(|(_, own)| own.starts_with(|first: char| first.is_ascii_digit()))
}

fn annotations(class: &ClassFile, attributes: &[Attribute]) -> Vec<String> {
    let visible = attributes.iter().find(|attribute| attribute.name == b"RuntimeVisibleAnnotations");
    // The JVM loads a class whose annotations are malformed.
    let read = |it: &Attribute| it.body.clone().list(|body| annotation(class, body, 0)).unwrap_or(vec![String::new()]);
    visible.map(read).unwrap_or_default()
}

/// Reads past an annotation (JVMS 4.7.16), and returns its type.
fn annotation(class: &ClassFile, body: &mut Reader, depth: u8) -> Result<String> {
    let name = element_class(class.pool.utf8(body.u16()?)?);
    body.list(|body| body.u16().and_then(|_| skip_element(class, body, depth)))?;
    Ok(name)
}

fn skip_element(class: &ClassFile, body: &mut Reader, depth: u8) -> Result<()> {
    let depth = depth.checked_add(1).ok_or_else(|| body.malformed("annotations nest too deeply"))?;
    match body.u8()? {
        b'@' => annotation(class, body, depth).map(drop),
        b'[' => body.list(|body| skip_element(class, body, depth)).map(drop),
        tag => body.bytes(if tag == b'e' { 4 } else { 2 }).map(drop),
    }
}

//! A class's structure, and checksums that do not depend on the layout of its constant pool.

use crate::structure::blocks;
use crate::structure::names::{dotted, signature};
use difa_classfile::{Attribute, ClassFile, Code, Constant, Member, Operand, Reader, Result, text};
use difa_model::{ClassInfo, FieldInfo, MethodInfo};
use difa_trace::{ClassShape, FieldShape};
use xxhash_rust::xxh3::xxh3_64;

/// Annotations and dynamic constants nest, and a malformed file may nest them without end.
const MAX_NESTING: u32 = 64;

pub fn shape(class: &ClassFile, loader: u32) -> ClassShape {
    let field = |field: &Member| FieldShape {
        name: text(field.name).into(),
        descriptor: text(field.descriptor).into(),
        is_static: field.is_static(),
    };
    ClassShape {
        loader,
        name: dotted(class.name),
        superclass: class.superclass.map(dotted),
        interfaces: class.interfaces.iter().map(|name| dotted(name)).collect(),
        fields: class.fields.iter().map(field).collect(),
    }
}

pub fn describe(class: &ClassFile) -> Result<ClassInfo> {
    describe_with(class, &codes_of(class)?)
}

pub(crate) fn describe_with(class: &ClassFile, codes: &[Option<Code>]) -> Result<ClassInfo> {
    let mut digest = Digest::new(class)?;
    let mut fields = Vec::new();
    for field in &class.fields {
        digest.declaration(field.access, &field.attributes);
        fields.push(FieldInfo {
            name: text(field.name).into(),
            descriptor: text(field.descriptor).into(),
            access: field.access,
            checksum: xxh3_64(&digest.bytes),
            is_constant: field.attribute("ConstantValue").is_some(),
        });
    }
    let mut methods = Vec::new();
    for (method, code) in class.methods.iter().zip(codes) {
        digest.declaration(method.access, &method.attributes);
        code.iter().for_each(|code| digest.code(code));
        let checksum = xxh3_64(&digest.bytes);
        code.iter().for_each(|code| digest.debug_data(code));
        methods.push(MethodInfo {
            signature: signature(method.name, method.descriptor),
            access: method.access,
            checksum,
            checksum_with_debug_data: xxh3_64(&digest.bytes),
            blocks: code.as_ref().map(blocks::describe).unwrap_or_default(),
        });
    }
    digest.declaration(class.access, &class.attributes);
    class.superclass.iter().chain(&class.interfaces).for_each(|name| digest.number(xxh3_64(name)));
    let source_file = class.attribute("SourceFile").and_then(|mut body| class.pool.utf8(body.u16().ok()?).ok());
    Ok(ClassInfo {
        name: dotted(class.name),
        checksum: xxh3_64(class.bytes),
        declaration_checksum: xxh3_64(&digest.bytes),
        source_file: source_file.map(|name| text(name).into()),
        superclass: class.superclass.map(dotted),
        interfaces: class.interfaces.iter().map(|name| dotted(name)).collect(),
        fields,
        methods,
    })
}

pub(super) struct Digest<'c, 'a> {
    class: &'c ClassFile<'a>,
    bootstrap_methods: Vec<(u16, Vec<u16>)>,
    constants: Vec<Option<u64>>,
    pub bytes: Vec<u8>,
}

impl<'c, 'a> Digest<'c, 'a> {
    pub fn new(class: &'c ClassFile<'a>) -> Result<Self> {
        let constants = vec![None; class.pool.count().into()];
        Ok(Self { class, bootstrap_methods: class.bootstrap_methods()?, constants, bytes: Vec::new() })
    }

    fn number(&mut self, value: u64) {
        self.bytes.extend(value.to_le_bytes());
    }

    pub fn constant(&mut self, index: u16) {
        let hash = self.hash_of(index, 0);
        self.number(hash);
    }

    fn hash_of(&mut self, index: u16, depth: u32) -> u64 {
        match self.constants.get(usize::from(index)) {
            Some(Some(hash)) => return *hash,
            Some(None) if depth < MAX_NESTING => {}
            _ => return 0,
        }
        let hash = match self.class.pool.get(index) {
            Constant::Unusable => 0,
            Constant::Utf8(bytes) => xxh3_64(bytes),
            Constant::Number { tag, bytes } => xxh3_64(bytes) ^ u64::from(tag),
            Constant::Named { tag, text } => self.join(tag, &[text], depth),
            Constant::Member { tag, class, name_and_type } => self.join(tag, &[class, name_and_type], depth),
            Constant::NameAndType { name, descriptor } => self.join(12, &[name, descriptor], depth),
            Constant::MethodHandle { kind, member } => self.join(kind, &[member], depth),
            Constant::Dynamic { tag, bootstrap, name_and_type } => {
                let (handle, arguments) =
                    self.bootstrap_methods.get(usize::from(bootstrap)).cloned().unwrap_or_default();
                self.join(tag, &[&[name_and_type, handle][..], &arguments].concat(), depth)
            }
        };
        self.constants[usize::from(index)] = Some(hash);
        hash
    }

    fn join(&mut self, tag: u8, parts: &[u16], depth: u32) -> u64 {
        let mix = |hash: u64, part: u64| xxh3_64([hash.to_le_bytes(), part.to_le_bytes()].as_flattened());
        parts.iter().fold(tag.into(), |hash, &part| mix(hash, self.hash_of(part, depth + 1)))
    }

    /// Starts a new checksum with the flags and the attributes that a program can observe.
    fn declaration(&mut self, access: u16, attributes: &[Attribute]) {
        self.bytes.clear();
        self.number(access.into());
        for attribute in attributes {
            let mut body = attribute.body.clone();
            let read = match attribute.name {
                b"ConstantValue" | b"Signature" => self.next_constant(&mut body),
                b"Exceptions" | b"PermittedSubclasses" => body.list(|body| self.next_constant(body)).map(drop),
                b"RuntimeVisibleAnnotations" => self.annotations(&mut body),
                b"RuntimeVisibleParameterAnnotations" => {
                    body.u8().and_then(|count| (0..count).try_for_each(|_| self.annotations(&mut body)))
                }
                b"AnnotationDefault" => self.element(&mut body, 0),
                _ => continue,
            };
            // The JVM loads a class whose annotations are malformed, so we must too.
            if read.is_err() {
                self.bytes.extend(attribute.body.rest());
            }
        }
    }

    pub fn next_constant(&mut self, body: &mut Reader) -> Result<()> {
        body.u16().map(|index| self.constant(index))
    }

    pub fn annotations(&mut self, body: &mut Reader) -> Result<()> {
        let count = body.list(|body| self.annotation(body, 0))?.len();
        self.number(count as u64);
        Ok(())
    }

    /// JVMS 4.7.16.
    pub fn annotation(&mut self, body: &mut Reader, depth: u32) -> Result<()> {
        self.next_constant(body)?;
        body.list(|body| self.next_constant(body).and_then(|()| self.element(body, depth + 1))).map(drop)
    }

    fn element(&mut self, body: &mut Reader, depth: u32) -> Result<()> {
        let tag = body.u8()?;
        self.bytes.push(tag);
        match tag {
            _ if depth > MAX_NESTING => Err(body.malformed("annotations nest too deeply")),
            b'@' => self.annotation(body, depth),
            b'[' => body.list(|body| self.element(body, depth + 1)).map(drop),
            b'e' => self.next_constant(body).and_then(|()| self.next_constant(body)),
            _ => self.next_constant(body),
        }
    }

    fn code(&mut self, code: &Code) {
        for instruction in &code.instructions {
            self.bytes.push(instruction.opcode);
            match &instruction.operand {
                Operand::None => {}
                Operand::Immediate(value) => self.bytes.extend(value.to_le_bytes()),
                Operand::Local(slot) => self.bytes.extend(slot.to_le_bytes()),
                Operand::Increment { local, by } => {
                    self.number(u64::from(*local) << 16 | u64::from(by.cast_unsigned()))
                }
                Operand::Constant(index) => self.constant(*index),
                Operand::MultiArray { class, dimensions } => {
                    self.constant(*class);
                    self.bytes.push(*dimensions);
                }
                Operand::Jump(target) => self.bytes.extend(target.to_le_bytes()),
                Operand::Switch(cases) => {
                    cases.iter().for_each(|&(key, target)| {
                        self.number(u64::from(key.cast_unsigned()) << 32 | u64::from(target))
                    });
                }
            }
        }
        for handler in &code.handlers {
            [handler.start, handler.end, handler.target].into_iter().for_each(|index| self.number(index.into()));
            self.constant(handler.catch_type);
        }
    }

    fn debug_data(&mut self, code: &Code) {
        code.instructions.iter().for_each(|instruction| self.bytes.extend(instruction.offset.to_le_bytes()));
        code.lines.iter().for_each(|&(first, line)| self.number(u64::from(first) << 16 | u64::from(line)));
        for variable in &code.variables {
            self.number(u64::from(variable.start) << 40 | u64::from(variable.end) << 16 | u64::from(variable.slot));
            self.constant(variable.name);
        }
    }
}

pub(crate) fn codes_of<'a>(class: &ClassFile<'a>) -> Result<Vec<Option<Code<'a>>>> {
    class.methods.iter().map(|method| Code::of(class, method)).collect()
}

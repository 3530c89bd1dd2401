//! Digests of what a class file holds beyond what `describe` covers. An attribute counts unless it is known not to.

use super::describe::Digest;
use difa_classfile::{Attribute, ClassFile, Code, Member, MethodDescriptor, Reader, Result};
use xxhash_rust::xxh3::xxh3_64;

/// `describe` covers these, or they follow from the code.
const COVERED: [&[u8]; 9] = [
    b"Code",
    b"ConstantValue",
    b"Signature",
    b"Exceptions",
    b"PermittedSubclasses",
    b"RuntimeVisibleAnnotations",
    b"RuntimeVisibleParameterAnnotations",
    b"AnnotationDefault",
    b"BootstrapMethods",
];
/// Only a program that reads the file itself, or a stack trace, sees these. The nest follows from the inner classes.
const UNSEEN: [&[u8]; 9] = [
    b"RuntimeInvisibleAnnotations",
    b"RuntimeInvisibleParameterAnnotations",
    b"RuntimeInvisibleTypeAnnotations",
    b"Deprecated",
    b"Synthetic",
    b"SourceFile",
    b"SourceDebugExtension",
    b"NestHost",
    b"NestMembers",
];

/// Fields and methods are in the order of the file.
pub struct Remainder {
    pub class: u64,
    /// Of the classes that it declares.
    pub member_classes: u64,
    pub fields: Vec<u64>,
    pub methods: Vec<u64>,
    /// By method: the names of its parameters among its local variables, where some libraries look for them.
    pub parameter_names: Vec<u64>,
}

pub fn remainder(class: &ClassFile) -> Result<Remainder> {
    let mut digest = Digest::new(class)?;
    let mut of = |attributes: &[Attribute]| {
        digest.bytes.clear();
        add_attributes(&mut digest, class, attributes);
        xxh3_64(&digest.bytes)
    };
    let mut members = |members: &[Member]| members.iter().map(|member| of(&member.attributes)).collect();
    let (fields, methods) = (members(&class.fields), members(&class.methods));
    let inner_classes = class.attribute("InnerClasses").and_then(|mut body| body.list(inner_class).ok());
    let declared = inner_classes.into_iter().flatten().filter(|[_, outer, ..]| *outer == class.this_class);
    Ok(Remainder {
        class: of(&class.attributes),
        member_classes: declared
            .fold(0, |sum, [inner, ..]| sum ^ xxh3_64(class.pool.class_name(inner).unwrap_or_default())),
        fields,
        methods,
        parameter_names: class.methods.iter().map(|method| parameter_names(class, method)).collect::<Result<_>>()?,
    })
}

fn add_attributes(digest: &mut Digest, class: &ClassFile, attributes: &[Attribute]) {
    for attribute in attributes.iter().filter(|it| !COVERED.contains(&it.name) && !UNSEEN.contains(&it.name)) {
        // Indexes into the constant pool may then make a change seem to be where none is, which is safe.
        if add_resolved(digest, class, attribute.name, &mut attribute.body.clone()).is_err() {
            digest.bytes.extend([attribute.name, attribute.body.rest()].concat());
        }
    }
}

/// JVMS 4.7.
fn add_resolved<'a>(digest: &mut Digest, class: &ClassFile<'a>, name: &[u8], body: &mut Reader<'a>) -> Result<()> {
    match name {
        b"MethodParameters" => (0..body.u8()?).try_for_each(|_| {
            digest.next_constant(body)?;
            body.bytes(2).map(|flags| digest.bytes.extend(flags))
        }),
        b"RuntimeVisibleTypeAnnotations" => body.list(|body| type_annotation(digest, body)).map(drop),
        b"EnclosingMethod" => digest.next_constant(body).and_then(|()| digest.next_constant(body)),
        b"InnerClasses" => {
            for [_, outer, name, flags] in body.list(inner_class)?.into_iter().filter(|it| it[0] == class.this_class) {
                [outer, name].into_iter().for_each(|index| digest.constant(index));
                digest.bytes.extend(flags.to_be_bytes());
            }
            Ok(())
        }
        b"Record" => body.list(|body| record_component(digest, class, body)).map(drop),
        _ => Err(body.malformed("it is not known")),
    }
}

fn inner_class(body: &mut Reader) -> Result<[u16; 4]> {
    Ok([body.u16()?, body.u16()?, body.u16()?, body.u16()?])
}

fn record_component<'a>(digest: &mut Digest, class: &ClassFile<'a>, body: &mut Reader<'a>) -> Result<()> {
    digest.next_constant(body).and_then(|()| digest.next_constant(body))?;
    let attributes = Attribute::read_all(body, &class.pool)?;
    add_attributes(digest, class, &attributes);
    // Its signature is its field's too.
    let visible = attributes.iter().find(|it| it.name == b"RuntimeVisibleAnnotations");
    visible.map_or(Ok(()), |it| digest.annotations(&mut it.body.clone()))
}

/// Outside code, the targets of JVMS table 4.7.20-A have these sizes.
fn type_annotation(digest: &mut Digest, body: &mut Reader) -> Result<()> {
    let target = body.u8()?;
    let size = match target {
        0x13..=0x15 => 0,
        0x00 | 0x01 | 0x16 => 1,
        0x10..=0x12 | 0x17 => 2,
        _ => return Err(body.malformed("a type annotation has no such target")),
    };
    digest.bytes.extend([&[target], body.bytes(size)?].concat());
    let steps = body.u8()?;
    digest.bytes.extend(body.bytes(2 * usize::from(steps))?);
    digest.annotation(body, 0)
}

fn parameter_names(class: &ClassFile, method: &Member) -> Result<u64> {
    let Some(code) = Code::of(class, method)? else { return Ok(0) };
    let has_parameters = !MethodDescriptor::parse(method.descriptor)?.parameters.is_empty();
    let parameters = code.variables.iter().filter(|variable| has_parameters && variable.start == 0);
    let names = parameters.map(|variable| class.pool.utf8(variable.name)).collect::<Result<Vec<_>>>()?;
    Ok(xxh3_64(&names.join(&b' ')))
}

//! The `ClassFile` structure (JVMS 4.1).

use crate::reader::Put;
use crate::{Error, NewConstants, Pool, Reader, Result};
use az::StrictAs;

pub mod access {
    pub const PRIVATE: u16 = 0x0002;
    pub const STATIC: u16 = 0x0008;
    pub const FINAL: u16 = 0x0010;
    pub const VOLATILE: u16 = 0x0040;
}

const MAGIC: [u8; 4] = [0xCA, 0xFE, 0xBA, 0xBE];
const POOL_COUNT_OFFSET: usize = 8;

#[derive(Debug)]
pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub major_version: u16,
    pub pool: Pool<'a>,
    pub access: u16,
    pub this_class: u16,
    pub name: &'a [u8],
    pub superclass: Option<&'a [u8]>,
    pub interfaces: Vec<&'a [u8]>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Vec<Attribute<'a>>,
    pool_end: usize,
    attribute_count_offset: usize,
}

#[derive(Debug)]
pub struct Member<'a> {
    pub access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Debug)]
pub struct Attribute<'a> {
    pub name: &'a [u8],
    pub(crate) name_index: u16,
    pub body: Reader<'a>,
}

/// The changes to make when a class is written.
#[derive(Debug)]
pub struct ClassEdit {
    pub constants: NewConstants,
    /// By method index, ascending: the new body of its `Code` attribute.
    pub code: Vec<(usize, Vec<u8>)>,
    /// A class attribute to append: the index of its name, and its body.
    pub attribute: Option<(u16, Vec<u8>)>,
}

impl<'a> Attribute<'a> {
    pub fn read_all(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<Self>> {
        reader.list(|reader| {
            let name_index = reader.u16()?;
            let length = reader.u32()? as usize;
            let offset = reader.offset();
            Ok(Self { name: pool.utf8(name_index)?, name_index, body: Reader::new(reader.bytes(length)?, offset) })
        })
    }
}

fn find<'a>(attributes: &[Attribute<'a>], name: &str) -> Option<Reader<'a>> {
    attributes.iter().find(|attribute| attribute.name == name.as_bytes()).map(|attribute| attribute.body.clone())
}

impl<'a> Member<'a> {
    pub fn attribute(&self, name: &str) -> Option<Reader<'a>> {
        find(&self.attributes, name)
    }

    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let reader = &mut Reader::new(bytes, 0);
        if !bytes.starts_with(&MAGIC) {
            return Err(reader.malformed("it does not start with CAFEBABE"));
        }
        reader.bytes(6)?;
        let major_version = reader.u16()?;
        let pool = Pool::read(reader)?;
        let pool_end = reader.offset();
        let (access, this_class) = (reader.u16()?, reader.u16()?);
        let superclass = Some(reader.u16()?).filter(|&index| index != 0).map(|index| pool.class_name(index));
        let interfaces = reader.list(|reader| pool.class_name(reader.u16()?))?;
        let member = |reader: &mut Reader<'a>| {
            let (access, name, descriptor) = (reader.u16()?, pool.utf8(reader.u16()?)?, pool.utf8(reader.u16()?)?);
            Ok(Member { access, name, descriptor, attributes: Attribute::read_all(reader, &pool)? })
        };
        let (fields, methods) = (reader.list(member)?, reader.list(member)?);
        let attribute_count_offset = reader.offset();
        let attributes = Attribute::read_all(reader, &pool)?;
        if !reader.rest().is_empty() {
            return Err(reader.malformed("there are bytes after its end"));
        }
        Ok(Self {
            bytes,
            major_version,
            access,
            this_class,
            name: pool.class_name(this_class)?,
            superclass: superclass.transpose()?,
            interfaces,
            fields,
            methods,
            attributes,
            pool,
            pool_end,
            attribute_count_offset,
        })
    }

    pub fn attribute(&self, name: &str) -> Option<Reader<'a>> {
        find(&self.attributes, name)
    }

    /// Each bootstrap method's handle and arguments, as constant indexes (JVMS 4.7.23).
    pub fn bootstrap_methods(&self) -> Result<Vec<(u16, Vec<u16>)>> {
        let Some(mut reader) = self.attribute("BootstrapMethods") else { return Ok(Vec::new()) };
        reader.list(|reader| Ok((reader.u16()?, reader.list(Reader::u16)?)))
    }

    pub fn edit(&self) -> ClassEdit {
        ClassEdit { constants: NewConstants::after(&self.pool), code: Vec::new(), attribute: None }
    }

    /// Where appended constants start in the written class.
    pub fn pool_end(&self) -> usize {
        self.pool_end
    }

    /// Whether this class's constants begin with all of `other`'s, as they do when a tool has only added to it.
    pub fn extends_pool_of(&self, other: &ClassFile) -> bool {
        self.bytes[POOL_COUNT_OFFSET + 2..self.pool_end]
            .starts_with(&other.bytes[POOL_COUNT_OFFSET + 2..other.pool_end])
    }

    pub fn write(&self, edit: &ClassEdit) -> Result<Vec<u8>> {
        let constant_count = edit.constants.pool_count()?;
        let mut out = Vec::with_capacity(self.bytes.len() * 3);
        out.extend(&self.bytes[..POOL_COUNT_OFFSET]);
        out.put16(constant_count);
        out.extend(&self.bytes[POOL_COUNT_OFFSET + 2..self.pool_end]);
        out.extend(&edit.constants.bytes);
        let mut copied = self.pool_end;
        for (method, body) in &edit.code {
            let old = self.methods[*method].attribute("Code").expect("only methods with code are edited");
            out.extend(&self.bytes[copied..old.offset() - 4]);
            out.put_body(body)?;
            copied = old.offset() + old.rest().len();
        }
        out.extend(&self.bytes[copied..self.attribute_count_offset]);
        let count = self.attributes.len() + usize::from(edit.attribute.is_some());
        out.put16(count.try_into().map_err(|_| Error::TooLarge("the class has too many attributes"))?);
        out.extend(&self.bytes[self.attribute_count_offset + 2..]);
        if let Some((name, body)) = &edit.attribute {
            out.put16(*name);
            out.put_body(body)?;
        }
        Ok(out)
    }

    /// Undoes an edit that appended only the attribute `name` and its name. `None` if the class does not end that way.
    pub fn without_appended_attribute(&self, name: &str) -> Option<Vec<u8>> {
        let last = self.attributes.last().filter(|last| last.name == name.as_bytes())?;
        if last.name_index != self.pool.count() - 1 {
            return None;
        }
        let mut out = self.bytes[..POOL_COUNT_OFFSET].to_vec();
        out.put16(last.name_index);
        out.extend(&self.bytes[POOL_COUNT_OFFSET + 2..self.pool_end - name.len() - 3]);
        out.extend(&self.bytes[self.pool_end..self.attribute_count_offset]);
        out.put16((self.attributes.len() - 1).strict_as());
        out.extend(&self.bytes[self.attribute_count_offset + 2..last.body.offset() - 6]);
        Some(out)
    }
}

//! The constant pool (JVMS 4.4).

use crate::reader::Put;
use crate::{Error, Reader, Result};
use az::StrictAs;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

const UTF8: u8 = 1;
const INTEGER: u8 = 3;
const CLASS: u8 = 7;
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

#[derive(Clone, Copy, Debug)]
pub enum Constant<'a> {
    /// Index 0, and the second half of a `long` or `double`.
    Unusable,
    Utf8(&'a [u8]),
    Number {
        tag: u8,
        bytes: &'a [u8],
    },
    /// A class, string, method type, module or package: a tag and the index of its text.
    Named {
        tag: u8,
        text: u16,
    },
    Member {
        tag: u8,
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: u8,
        member: u16,
    },
    /// A dynamic constant or call site.
    Dynamic {
        tag: u8,
        bootstrap: u16,
        name_and_type: u16,
    },
}

/// A field or method as code names it. The text is in the class file's own encoding: see [`text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub owner: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// Decodes modified UTF-8 (JVMS 4.4.7). The JVM allows a lone surrogate, which Rust strings cannot hold.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| bytes.escape_ascii().to_string().into())
}

#[derive(Debug)]
pub struct Pool<'a> {
    constants: Vec<Constant<'a>>,
}

impl<'a> Pool<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        let mut constants = Vec::with_capacity(count.min(reader.rest().len()));
        constants.push(Constant::Unusable);
        while constants.len() < count {
            let tag = reader.u8()?;
            constants.push(match tag {
                UTF8 => Constant::Utf8(reader.u16().and_then(|length| reader.bytes(length.into()))?),
                3 | 4 => Constant::Number { tag, bytes: reader.bytes(4)? },
                5 | 6 => Constant::Number { tag, bytes: reader.bytes(8)? },
                7 | 8 | 16 | 19 | 20 => Constant::Named { tag, text: reader.u16()? },
                9..=11 => Constant::Member { tag, class: reader.u16()?, name_and_type: reader.u16()? },
                NAME_AND_TYPE => Constant::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
                15 => Constant::MethodHandle { kind: reader.u8()?, member: reader.u16()? },
                17 | 18 => Constant::Dynamic { tag, bootstrap: reader.u16()?, name_and_type: reader.u16()? },
                _ => return Err(reader.malformed("unknown kind of constant")),
            });
            if matches!(tag, 5 | 6) {
                constants.push(Constant::Unusable);
            }
        }
        if constants.len() != count {
            return Err(reader.malformed("the constant pool's count is wrong"));
        }
        Ok(Self { constants })
    }

    pub fn count(&self) -> u16 {
        self.constants.len().strict_as()
    }

    pub fn get(&self, index: u16) -> Constant<'a> {
        self.constants.get(usize::from(index)).copied().unwrap_or(Constant::Unusable)
    }

    pub fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        let Constant::Utf8(bytes) = self.get(index) else { return Err(Error::Invalid("a constant should be text")) };
        Ok(bytes)
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Named { tag: CLASS, text } => self.utf8(text),
            _ => Err(Error::Invalid("a constant should be a class")),
        }
    }

    /// A field, method or dynamic constant. The last has an empty owner.
    pub fn member(&self, index: u16) -> Result<MemberRef<'a>> {
        let (owner, name_and_type) = match self.get(index) {
            Constant::Member { class, name_and_type, .. } => (self.class_name(class)?, name_and_type),
            Constant::Dynamic { name_and_type, .. } => (&[][..], name_and_type),
            _ => return Err(Error::Invalid("a constant should be a field or method")),
        };
        let Constant::NameAndType { name, descriptor } = self.get(name_and_type) else {
            return Err(Error::Invalid("a constant should be a name and type"));
        };
        Ok(MemberRef { owner, name: self.utf8(name)?, descriptor: self.utf8(descriptor)? })
    }
}

/// Constants to append to a pool. Running out of indexes is noticed once, with [`Self::pool_count`].
#[derive(Clone, Debug)]
pub struct NewConstants {
    pub(crate) bytes: Vec<u8>,
    count: usize,
    known: FxHashMap<Vec<u8>, u16>,
}

impl NewConstants {
    pub(crate) fn after(pool: &Pool) -> Self {
        Self { bytes: Vec::new(), count: pool.constants.len(), known: FxHashMap::default() }
    }

    /// The count of the pool with these constants.
    pub fn pool_count(&self) -> Result<u16> {
        self.count.try_into().map_err(|_| Error::TooLarge("the constant pool is full"))
    }

    /// A state to [`Self::roll_back`] to.
    pub fn mark(&self) -> (usize, usize) {
        (self.count, self.bytes.len())
    }

    pub fn roll_back(&mut self, (count, length): (usize, usize)) {
        self.count = count;
        self.bytes.truncate(length);
        self.known.retain(|_, index| usize::from(*index) < count && *index != 0);
    }

    fn append(&mut self, entry: &[u8]) -> u16 {
        self.bytes.extend(entry);
        self.count += 1;
        u16::try_from(self.count - 1).unwrap_or(0)
    }

    fn intern(&mut self, entry: &[u8]) -> u16 {
        if let Some(&index) = self.known.get(entry) {
            return index;
        }
        let index = self.append(entry);
        self.known.insert(entry.to_vec(), index);
        index
    }

    fn pair(&mut self, tag: u8, first: u16, second: u16) -> u16 {
        let ([a, b], [c, d]) = (first.to_be_bytes(), second.to_be_bytes());
        self.intern(&[tag, a, b, c, d])
    }

    /// `text` is our own or comes from a constant, and so has at most 65,535 bytes.
    pub fn utf8(&mut self, text: &[u8]) -> u16 {
        let mut entry = vec![UTF8];
        entry.put16(text.len().strict_as());
        entry.extend(text);
        self.intern(&entry)
    }

    pub fn class(&mut self, name: &[u8]) -> u16 {
        let [high, low] = self.utf8(name).to_be_bytes();
        self.intern(&[CLASS, high, low])
    }

    /// An integer of its own, and where its four bytes lie among the appended ones, so that it can be patched.
    pub fn integer(&mut self, value: i32) -> (u16, usize) {
        let [a, b, c, d] = value.to_be_bytes();
        (self.append(&[INTEGER, a, b, c, d]), self.bytes.len() - 4)
    }

    /// A field or a class's method, as the descriptor says. The texts are in the class file's own encoding.
    pub fn member(&mut self, owner: impl AsRef<[u8]>, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> u16 {
        let tag = if descriptor.as_ref().starts_with(b"(") { METHOD } else { FIELD };
        let class = self.class(owner.as_ref());
        let (name, descriptor) = (self.utf8(name.as_ref()), self.utf8(descriptor.as_ref()));
        let name_and_type = self.pair(NAME_AND_TYPE, name, descriptor);
        self.pair(tag, class, name_and_type)
    }
}

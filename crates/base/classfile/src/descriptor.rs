//! Field and method descriptors (JVMS 4.3).

use crate::{Error, Result};

/// How the JVM computes with a type. The order is that of the typed opcodes, such as `iload` to `aload`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl Kind {
    pub fn of(descriptor: &[u8]) -> Self {
        match descriptor.first() {
            Some(b'J') => Self::Long,
            Some(b'F') => Self::Float,
            Some(b'D') => Self::Double,
            Some(b'L' | b'[') => Self::Reference,
            Some(b'V') => Self::Void,
            _ => Self::Int,
        }
    }

    pub fn slots(self) -> u8 {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }
}

#[derive(Debug)]
pub struct MethodDescriptor<'a> {
    pub parameters: Vec<&'a [u8]>,
    pub result: &'a [u8],
}

impl<'a> MethodDescriptor<'a> {
    pub fn parse(descriptor: &'a [u8]) -> Result<Self> {
        const INVALID: Error = Error::Invalid("a method descriptor cannot be read");
        let mut rest = descriptor.strip_prefix(b"(").ok_or(INVALID)?;
        let mut parameters = Vec::new();
        loop {
            let element = rest.iter().position(|&byte| byte != b'[').ok_or(INVALID)?;
            let last = match rest[element] {
                b')' if element == 0 => return Ok(Self { parameters, result: &rest[1..] }),
                b'L' => rest.iter().position(|&byte| byte == b';').ok_or(INVALID)?,
                b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => element,
                _ => return Err(INVALID),
            };
            if parameters.len() == 255 {
                return Err(INVALID);
            }
            parameters.push(&rest[..=last]);
            rest = &rest[last + 1..];
        }
    }
}

//! Stack map frames (JVMS 4.7.4).

use crate::reader::Put;
use crate::{ClassFile, Code, Error, Kind, Member, MethodDescriptor, NewConstants, Reader, Result};
use az::StrictAs;

/// Expanded frames repeat their locals, so a small file could ask for a great deal of memory.
const MAX_EXPANDED_TYPES: usize = 16 << 20;
const TOO_MANY_ENTRIES: Error = Error::TooLarge("its stack map has too many entries");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerificationType {
    Top,
    Integer,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// The index of a class constant.
    Object(u16),
    /// The index of the `new` instruction.
    Uninitialized(u32),
}

use VerificationType::*;

impl VerificationType {
    /// `class` is an internal name, or an array's descriptor.
    pub fn object(class: impl AsRef<[u8]>, constants: &mut NewConstants) -> Self {
        Object(constants.class(class.as_ref()))
    }
}

/// A `long` or `double` is one entry, though it fills two slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub locals: Vec<VerificationType>,
    pub stack: Vec<VerificationType>,
}

impl Frame {
    /// The frame on entry, which the class file leaves implicit.
    pub fn initial(class: &ClassFile, method: &Member, constants: &mut NewConstants) -> Result<Self> {
        let mut locals = Vec::new();
        if !method.is_static() {
            locals.push(if method.name == b"<init>" { UninitializedThis } else { Object(class.this_class) });
        }
        for parameter in MethodDescriptor::parse(method.descriptor)?.parameters {
            locals.push(match Kind::of(parameter) {
                Kind::Long => Long,
                Kind::Float => Float,
                Kind::Double => Double,
                Kind::Reference if parameter[0] == b'[' => Object(constants.class(parameter)),
                Kind::Reference => Object(constants.class(&parameter[1..parameter.len() - 1])),
                Kind::Int | Kind::Void => Integer,
            });
        }
        Ok(Self { locals, stack: Vec::new() })
    }

    /// Adds locals from `slot` on, which must lie past those of the frame.
    pub fn with_locals_at(mut self, slot: u16, added: &[VerificationType]) -> Self {
        let used: usize = self.locals.iter().map(|local| if matches!(local, Long | Double) { 2 } else { 1 }).sum();
        self.locals.extend(std::iter::repeat_n(Top, usize::from(slot).saturating_sub(used)));
        self.locals.extend(added);
        self
    }

    pub(crate) fn has_uninitialized(&self) -> bool {
        self.locals.iter().chain(&self.stack).any(|kind| matches!(kind, UninitializedThis | Uninitialized(_)))
    }

    /// Writes the frame in the shortest form that follows `previous`. `offset_of_new` places uninitialised types.
    pub(crate) fn write(
        &self,
        out: &mut Vec<u8>,
        previous: &Self,
        delta: u16,
        offset_of_new: impl Fn(u32) -> u16,
    ) -> Result<()> {
        let count = |types: &[_]| u16::try_from(types.len()).map_err(|_| TOO_MANY_ENTRIES);
        let put_types = |out: &mut Vec<u8>, types: &[VerificationType]| {
            for &kind in types {
                let (tag, detail) = match kind {
                    Top => (0, None),
                    Integer => (1, None),
                    Float => (2, None),
                    Double => (3, None),
                    Long => (4, None),
                    Null => (5, None),
                    UninitializedThis => (6, None),
                    Object(class) => (7, Some(class)),
                    Uninitialized(new) => (8, Some(offset_of_new(new))),
                };
                out.push(tag);
                out.extend(detail.into_iter().flat_map(u16::to_be_bytes));
            }
        };
        if self.locals == previous.locals && self.stack.len() <= 1 {
            let (short, extended) = if self.stack.is_empty() { (0, 251) } else { (64, 247) };
            if delta < 64 {
                out.push(short + delta.strict_as::<u8>());
            } else {
                out.push(extended);
                out.put16(delta);
            }
        } else {
            out.push(255);
            out.put16(delta);
            out.put16(count(&self.locals)?);
            put_types(out, &self.locals);
            out.put16(count(&self.stack)?);
        }
        put_types(out, &self.stack);
        Ok(())
    }
}

impl Code<'_> {
    /// The frame that the class file declares at each instruction, if any.
    pub fn frames(&self, initial: &Frame) -> Result<Vec<Option<Frame>>> {
        let mut frames = vec![None; self.instructions.len()];
        let Some(mut reader) = self.stack_map.clone() else { return Ok(frames) };
        let read_type = |reader: &mut Reader| {
            Ok(match reader.u8()? {
                tag @ 0..=6 => [Top, Integer, Float, Double, Long, Null, UninitializedThis][usize::from(tag)],
                7 => Object(reader.u16()?),
                8 => Uninitialized(self.instruction_at(reader.u16()?.into())?),
                _ => return Err(reader.malformed("unknown verification type")),
            })
        };
        let (mut locals, mut next_offset, mut expanded) = (initial.locals.clone(), 0, 0);
        for _ in 0..reader.u16()? {
            let tag = reader.u8()?;
            let delta = if tag < 128 { u16::from(tag % 64) } else { reader.u16()? };
            let mut stack = Vec::new();
            match tag {
                0..64 | 251 => {}
                64..128 | 247 => stack.push(read_type(&mut reader)?),
                128..247 => return Err(reader.malformed("unknown kind of frame")),
                248..251 => locals.truncate(locals.len().saturating_sub(usize::from(251 - tag))),
                252..255 => {
                    for _ in 251..tag {
                        locals.push(read_type(&mut reader)?);
                    }
                }
                255 => (locals, stack) = (reader.list(read_type)?, reader.list(read_type)?),
            }
            expanded += locals.len().max(self.max_locals.into());
            if expanded > MAX_EXPANDED_TYPES {
                return Err(TOO_MANY_ENTRIES);
            }
            let offset = next_offset + u32::from(delta);
            frames[self.instruction_at(offset)? as usize] = Some(Frame { locals: locals.clone(), stack });
            next_offset = offset + 1;
        }
        Ok(frames)
    }
}

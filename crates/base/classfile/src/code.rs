//! The `Code` attribute (JVMS 4.7.3), with every offset turned into the index of an instruction.

use crate::instruction::decode;
use crate::{Attribute, ClassFile, Error, Instruction, Member, Operand, Reader, Result};
use az::StrictAs;

#[derive(Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub instructions: Vec<Instruction>,
    pub handlers: Vec<Handler>,
    /// The first instruction of each run and its line, in the order of the file.
    pub lines: Vec<(u32, u16)>,
    pub variables: Vec<LocalVariable>,
    /// As `variables`, with generic signatures for descriptors.
    pub(crate) generic_variables: Vec<LocalVariable>,
    pub(crate) stack_map: Option<Reader<'a>>,
    pub(crate) bytes: &'a [u8],
    index_at_offset: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// 0 catches everything.
    pub catch_type: u16,
}

impl Handler {
    pub fn covers(&self, instruction: u32) -> bool {
        (self.start..self.end).contains(&instruction)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LocalVariable {
    pub start: u32,
    pub end: u32,
    pub name: u16,
    pub(crate) descriptor: u16,
    pub slot: u16,
}

const NOT_AN_INSTRUCTION: u32 = u32::MAX;

impl<'a> Code<'a> {
    /// `None` for an abstract or native method.
    pub fn of(class: &ClassFile<'a>, method: &Member<'a>) -> Result<Option<Self>> {
        let Some(mut reader) = method.attribute("Code") else { return Ok(None) };
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        if !(1..=0xFFFF).contains(&length) {
            return Err(reader.malformed("a method's code must have 1 to 65,535 bytes"));
        }
        let start = reader.offset();
        let bytes = reader.bytes(length as usize)?;
        let mut code = Self {
            max_stack,
            max_locals,
            instructions: Vec::with_capacity(bytes.len() / 2 + 1),
            handlers: Vec::new(),
            lines: Vec::new(),
            variables: Vec::new(),
            generic_variables: Vec::new(),
            stack_map: None,
            bytes,
            index_at_offset: vec![NOT_AN_INSTRUCTION; bytes.len() + 1],
        };
        code.read_instructions(Reader::new(bytes, start))?;
        code.handlers = reader.list(|reader| {
            let (start, end) = (code.instruction_at(reader.u16()?.into())?, code.boundary_at(reader.u16()?.into())?);
            Ok(Handler { start, end, target: code.instruction_at(reader.u16()?.into())?, catch_type: reader.u16()? })
        })?;
        for mut attribute in Attribute::read_all(&mut reader, &class.pool)? {
            match attribute.name {
                b"StackMapTable" if class.major_version >= 50 => code.stack_map = Some(attribute.body),
                b"LineNumberTable" => {
                    let lines =
                        attribute.body.list(|entry| Ok((code.next_boundary(entry.u16()?.into()), entry.u16()?)))?;
                    code.lines.extend(lines);
                }
                b"LocalVariableTable" => code.variables.extend(code.read_variables(attribute.body)?),
                b"LocalVariableTypeTable" => code.generic_variables.extend(code.read_variables(attribute.body)?),
                _ => {}
            }
        }
        Ok(Some(code))
    }

    /// At most 65,535.
    pub fn instruction_count(&self) -> u32 {
        self.instructions.len().strict_as()
    }

    fn read_instructions(&mut self, mut reader: Reader) -> Result<()> {
        while !reader.rest().is_empty() {
            let offset = self.bytes.len() - reader.rest().len();
            self.index_at_offset[offset] = self.instruction_count();
            self.instructions.push(decode(&mut reader, offset.strict_as())?);
        }
        self.index_at_offset[self.bytes.len()] = self.instruction_count();
        for index in 0..self.instructions.len() {
            let mut operand = std::mem::replace(&mut self.instructions[index].operand, Operand::None);
            match &mut operand {
                Operand::Jump(target) => *target = self.instruction_at(*target)?,
                Operand::Switch(cases) => {
                    for (_, target) in cases {
                        *target = self.instruction_at(*target)?;
                    }
                }
                _ => {}
            }
            self.instructions[index].operand = operand;
        }
        Ok(())
    }

    fn read_variables(&self, mut reader: Reader) -> Result<Vec<LocalVariable>> {
        reader.list(|entry| {
            let (start, length) = (u32::from(entry.u16()?), u32::from(entry.u16()?));
            let (start, end) = (self.next_boundary(start), self.next_boundary(start + length));
            Ok(LocalVariable { start, end, name: entry.u16()?, descriptor: entry.u16()?, slot: entry.u16()? })
        })
    }

    fn boundary_at(&self, offset: u32) -> Result<u32> {
        let index = self.index_at_offset.get(offset as usize).filter(|&&index| index != NOT_AN_INSTRUCTION);
        index.copied().ok_or(Error::Invalid("an offset is not at an instruction"))
    }

    pub(crate) fn instruction_at(&self, offset: u32) -> Result<u32> {
        self.boundary_at(if offset as usize == self.bytes.len() { u32::MAX } else { offset })
    }

    /// The JVM lets debug data point into the middle of an instruction.
    fn next_boundary(&self, offset: u32) -> u32 {
        let later = self.index_at_offset.iter().skip(offset as usize).find(|&&index| index != NOT_AN_INSTRUCTION);
        later.copied().unwrap_or(self.instruction_count())
    }

    /// Each instruction's source line.
    pub fn line_of_each(&self) -> Vec<Option<u16>> {
        let mut lines = vec![None; self.instructions.len()];
        for &(first, line) in &self.lines {
            if let Some(slot) = lines.get_mut(first as usize) {
                *slot = Some(line);
            }
        }
        for index in 1..lines.len() {
            lines[index] = lines[index].or(lines[index - 1]);
        }
        lines
    }

    pub(crate) fn bytes_of(&self, index: usize) -> &'a [u8] {
        let end = self.instructions.get(index + 1).map_or(self.bytes.len(), |next| next.offset.into());
        &self.bytes[self.instructions[index].offset.into()..end]
    }
}

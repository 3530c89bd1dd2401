//! Decoding bytecode (JVMS 6.5).

use crate::opcode::*;
use crate::{Reader, Result};

/// Short and wide forms are folded: `iload_1` and `wide iload` are `ILOAD`, `ldc_w` is `LDC`, `goto_w` is `GOTO`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub offset: u16,
    pub opcode: u8,
    pub operand: Operand,
}

/// Targets are indexes of instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    Immediate(i16),
    Local(u16),
    Increment {
        local: u16,
        by: i16,
    },
    Constant(u16),
    MultiArray {
        class: u16,
        dimensions: u8,
    },
    Jump(u32),
    /// Keys and targets; the first entry is the default, and its key means nothing.
    Switch(Box<[(i32, u32)]>),
}

impl Instruction {
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (jump, cases) = match &self.operand {
            Operand::Jump(target) => (Some(*target), &[][..]),
            Operand::Switch(cases) => (None, &cases[..]),
            _ => (None, &[][..]),
        };
        jump.into_iter().chain(cases.iter().map(|&(_, target)| target))
    }

    /// Whether the next instruction can run straight after this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self.opcode, GOTO..=RETURN | ATHROW)
    }
}

/// Decodes the instruction at `offset`, with its targets still as offsets.
pub(crate) fn decode(reader: &mut Reader, offset: u16) -> Result<Instruction> {
    let target = |distance: i32| u32::from(offset).wrapping_add_signed(distance);
    let raw = reader.u8()?;
    let (opcode, operand) = match raw {
        BIPUSH | NEWARRAY => (raw, Operand::Immediate(reader.i8()?.into())),
        SIPUSH => (raw, Operand::Immediate(reader.i16()?)),
        LDC => (LDC, Operand::Constant(reader.u8()?.into())),
        LDC_W => (LDC, Operand::Constant(reader.u16()?)),
        LDC2_W | GETSTATIC..=INVOKESTATIC | NEW | ANEWARRAY | CHECKCAST | INSTANCEOF => {
            (raw, Operand::Constant(reader.u16()?))
        }
        INVOKEINTERFACE | INVOKEDYNAMIC => {
            let [high, low, _, _] = reader.u32()?.to_be_bytes();
            (raw, Operand::Constant(u16::from_be_bytes([high, low])))
        }
        MULTIANEWARRAY => (raw, Operand::MultiArray { class: reader.u16()?, dimensions: reader.u8()? }),
        ILOAD..=ALOAD | ISTORE..=ASTORE | RET => (raw, Operand::Local(reader.u8()?.into())),
        ILOAD_0..=ALOAD_3 => (ILOAD + (raw - ILOAD_0) / 4, Operand::Local(u16::from(raw - ILOAD_0) % 4)),
        ISTORE_0..=ASTORE_3 => (ISTORE + (raw - ISTORE_0) / 4, Operand::Local(u16::from(raw - ISTORE_0) % 4)),
        IINC => (raw, Operand::Increment { local: reader.u8()?.into(), by: reader.i8()?.into() }),
        WIDE => match reader.u8()? {
            IINC => (IINC, Operand::Increment { local: reader.u16()?, by: reader.i16()? }),
            widened @ (ILOAD..=ALOAD | ISTORE..=ASTORE | RET) => (widened, Operand::Local(reader.u16()?)),
            _ => return Err(reader.malformed("this instruction has no wide form")),
        },
        IFEQ..=JSR | IFNULL | IFNONNULL => (raw, Operand::Jump(target(reader.i16()?.into()))),
        GOTO_W | JSR_W => (raw - GOTO_W + GOTO, Operand::Jump(target(reader.i32()?))),
        TABLESWITCH | LOOKUPSWITCH => {
            reader.bytes(3 - usize::from(offset) % 4)?;
            let mut cases = vec![(0, target(reader.i32()?))];
            if raw == TABLESWITCH {
                for key in reader.i32()?..=reader.i32()? {
                    cases.push((key, target(reader.i32()?)));
                }
                if cases.len() == 1 {
                    return Err(reader.malformed("a switch table is empty"));
                }
            } else {
                for _ in 0..reader.i32()? {
                    cases.push((reader.i32()?, target(reader.i32()?)));
                }
            }
            (raw, Operand::Switch(cases.into()))
        }
        ..=MONITOREXIT => (raw, Operand::None),
        _ => return Err(reader.malformed("unknown opcode")),
    };
    Ok(Instruction { offset, opcode, operand })
}

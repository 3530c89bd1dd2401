//! Builds a method's new code from its old instructions and inserted ones.

use crate::opcode::*;
use crate::{Code, Frame, Kind, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

/// An entry of the new exception table.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub start: Label,
    pub end: Label,
    pub handler: Label,
    pub catch_type: u16,
}

#[derive(Debug)]
pub(crate) enum Item {
    /// A run of [`Assembler::bytes`].
    Bytes {
        start: usize,
        end: usize,
    },
    Label(Label),
    Jump {
        opcode: u8,
        target: Label,
        is_wide: bool,
    },
    /// The first case is the default.
    Switch {
        opcode: u8,
        cases: Vec<(i32, Label)>,
    },
}

/// Debug data follows [`Self::label_of`] each old instruction, which the caller must place, as it must the end's.
pub struct Assembler<'c, 'a> {
    pub(crate) code: &'c Code<'a>,
    pub(crate) items: Vec<Item>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) label_count: u32,
    pub(crate) frames: Vec<(Label, Frame)>,
    /// Inserted stretches, in order, that no range covers unless it lies inside them.
    pub(crate) holes: Vec<(Label, Label)>,
    pub ranges: Vec<Range>,
}

impl<'c, 'a> Assembler<'c, 'a> {
    pub fn new(code: &'c Code<'a>) -> Self {
        Self {
            code,
            items: Vec::with_capacity(code.instructions.len() * 3),
            bytes: Vec::with_capacity(code.bytes.len() * 3),
            label_count: 2 * code.instruction_count() + 1,
            frames: Vec::new(),
            holes: Vec::new(),
            ranges: Vec::new(),
        }
    }

    /// Where jumps to an old instruction land: before whatever is inserted ahead of it.
    pub fn label_of(&self, instruction: u32) -> Label {
        Label(instruction)
    }

    /// Where a `new` instruction itself is, which uninitialised types refer to.
    pub(crate) fn label_of_new(&self, instruction: u32) -> Label {
        Label(self.code.instruction_count() + 1 + instruction)
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.items.push(Item::Label(label));
    }

    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.place(label);
        label
    }

    /// Places a label with its frame. Of several frames at one offset, the last counts.
    pub fn place_with_frame(&mut self, label: Label, frame: Option<Frame>) {
        self.place(label);
        self.frames.extend(frame.map(|frame| (label, frame)));
    }

    /// Takes the code from `start` up to here out of the ranges around it.
    pub fn uncover_from(&mut self, start: Label) {
        let end = self.here();
        self.holes.push((start, end));
    }

    pub fn emit(&mut self, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        let new_end = self.bytes.len();
        match self.items.last_mut() {
            Some(Item::Bytes { end, .. }) => *end = new_end,
            _ => self.items.push(Item::Bytes { start, end: new_end }),
        }
    }

    pub fn emit_with_constant(&mut self, opcode: u8, constant: u16) {
        let [high, low] = constant.to_be_bytes();
        self.emit(&[opcode, high, low]);
    }

    pub fn push_short(&mut self, value: i16) {
        self.emit_with_constant(SIPUSH, value.cast_unsigned());
    }

    /// In as few bytes as it can.
    pub fn push_int(&mut self, value: i16) {
        match i8::try_from(value) {
            Ok(small @ -1..=5) => self.emit(&[ICONST_0.wrapping_add_signed(small)]),
            Ok(byte) => self.emit(&[BIPUSH, byte.cast_unsigned()]),
            Err(_) => self.push_short(value),
        }
    }

    pub fn load(&mut self, kind: Kind, slot: u16) {
        self.access_local(ILOAD, ILOAD_0, kind, slot);
    }

    pub fn store(&mut self, kind: Kind, slot: u16) {
        self.access_local(ISTORE, ISTORE_0, kind, slot);
    }

    fn access_local(&mut self, general: u8, short: u8, kind: Kind, slot: u16) {
        match slot.to_be_bytes() {
            [0, slot @ 0..4] => self.emit(&[short + 4 * kind as u8 + slot]),
            [0, slot] => self.emit(&[general + kind as u8, slot]),
            [high, low] => self.emit(&[WIDE, general + kind as u8, high, low]),
        }
    }

    pub fn increment(&mut self, slot: u16, by: i16) {
        if let (Ok(slot), Ok(by)) = (u8::try_from(slot), i8::try_from(by)) {
            self.emit(&[IINC, slot, by.cast_unsigned()]);
        } else {
            self.emit(&[[WIDE, IINC], slot.to_be_bytes(), by.to_be_bytes()].concat());
        }
    }

    pub fn jump(&mut self, opcode: u8, target: Label) {
        self.items.push(Item::Jump { opcode, target, is_wide: false });
    }

    /// Copies an old instruction. `redirect` may give a target another label than its own.
    pub fn copy(&mut self, index: u32, redirect: impl Fn(u32) -> Option<Label>) {
        let instruction = &self.code.instructions[index as usize];
        let label = |target: u32| redirect(target).unwrap_or(Label(target));
        match &instruction.operand {
            Operand::Jump(target) => self.jump(instruction.opcode, label(*target)),
            Operand::Switch(cases) => {
                let cases = cases.iter().map(|&(key, target)| (key, label(target))).collect();
                self.items.push(Item::Switch { opcode: instruction.opcode, cases });
            }
            _ => {
                if instruction.opcode == NEW {
                    self.place(self.label_of_new(index));
                }
                self.emit(self.code.bytes_of(index as usize));
            }
        }
    }
}

//! Gives assembled code its offsets and writes the `Code` attribute.
//!
//! A conditional jump has no wide form, and inverting it would need a frame that only type inference could give. So a
//! far one hops through an *island*: a `goto_w` that has its target's frame, at the start or the end of the method.
//! Code has under 64 KB, so one of the two is within the jump's 32 KB.

use crate::assembler::Item;
use crate::opcode::*;
use crate::reader::Put;
use crate::{Assembler, Error, Frame, Label, LocalVariable, NewConstants, Result};
use az::StrictAs;

const TOO_LONG: Error = Error::TooLarge("with probes its code would pass 65,535 bytes");

struct Offsets {
    of_label: Vec<u16>,
    of_item: Vec<u16>,
    length: u16,
}

impl Offsets {
    fn of(&self, label: Label) -> u16 {
        self.of_label[label.0 as usize]
    }
}

impl Assembler<'_, '_> {
    /// Returns the body of the `Code` attribute. Attributes of the old code that hold offsets which we do not move
    /// (type annotations, which reflection cannot reach) are dropped.
    pub fn finish(mut self, initial: &Frame, limits: (usize, usize), constants: &mut NewConstants) -> Result<Vec<u8>> {
        let offsets = self.lay_out(initial)?;
        let mut out = Vec::with_capacity(usize::from(offsets.length) * 2);
        for limit in [limits.0, limits.1] {
            out.put16(limit.try_into().map_err(|_| Error::TooLarge("it has no room for more locals or stack"))?);
        }
        out.put32(offsets.length.into());
        self.write_instructions(&mut out, &offsets);
        self.write_ranges(&mut out, &offsets)?;
        let attributes = [
            ("StackMapTable", self.stack_map(initial, &offsets)?),
            ("LineNumberTable", self.line_table(&offsets)),
            ("LocalVariableTable", variable_table(&self.code.variables, &offsets)),
            ("LocalVariableTypeTable", variable_table(&self.code.generic_variables, &offsets)),
        ];
        out.put16(attributes.iter().filter(|(_, (count, _))| *count > 0).count().strict_as());
        for (name, (count, entries)) in attributes.into_iter().filter(|(_, (count, _))| *count > 0) {
            let count = u16::try_from(count).map_err(|_| Error::TooLarge("its debug tables are too long"))?;
            out.put16(constants.utf8(name.as_bytes()));
            out.put_body(&[&count.to_be_bytes()[..], &entries].concat())?;
        }
        Ok(out)
    }

    fn measure(&self) -> Result<Offsets> {
        let mut of_label = vec![0; self.label_count as usize];
        let mut of_item = Vec::with_capacity(self.items.len());
        let mut length = 0u16;
        for item in &self.items {
            of_item.push(length);
            let size = match item {
                Item::Bytes { start, end } => end - start,
                Item::Label(label) => {
                    of_label[label.0 as usize] = length;
                    0
                }
                Item::Jump { is_wide, .. } => 3 + 2 * usize::from(*is_wide),
                Item::Switch { opcode, cases } => {
                    let table = if *opcode == TABLESWITCH { 8 + 4 * cases.len() } else { 8 * cases.len() };
                    4 - usize::from(length) % 4 + table
                }
            };
            length = (usize::from(length) + size).try_into().map_err(|_| TOO_LONG)?;
        }
        Ok(Offsets { of_label, of_item, length })
    }

    fn lay_out(&mut self, initial: &Frame) -> Result<Offsets> {
        loop {
            let offsets = self.measure()?;
            let is_far = |&index: &usize| {
                matches!(self.items[index], Item::Jump { target, is_wide: false, .. }
                    if i16::try_from(i64::from(offsets.of(target)) - i64::from(offsets.of_item[index])).is_err())
            };
            let far: Vec<_> = (0..self.items.len()).filter(is_far).collect();
            if far.is_empty() {
                return Ok(offsets);
            }
            self.widen(&far, &offsets, initial)?;
        }
    }

    fn widen(&mut self, far: &[usize], offsets: &Offsets, initial: &Frame) -> Result<()> {
        let mut at_start = Vec::new();
        for &index in far {
            let Item::Jump { opcode, target, .. } = self.items[index] else { unreachable!("only jumps are far") };
            if matches!(opcode, GOTO | JSR) {
                self.items[index] = Item::Jump { opcode, target, is_wide: true };
                continue;
            }
            let island = self.new_label();
            self.items[index] = Item::Jump { opcode, target: island, is_wide: false };
            if let Some((_, frame)) = self.frames.iter().find(|(label, _)| *label == target) {
                // HotSpot refuses a backward jump that carries an uninitialised object, and one hop goes backward.
                if frame.has_uninitialized() {
                    return Err(Error::TooLarge("with probes a jump inside a constructor call would pass 32 KB"));
                }
                self.frames.push((island, frame.clone()));
            }
            let is_near_start = offsets.of_item[index] < offsets.length / 2;
            let items = if is_near_start { &mut at_start } else { &mut self.items };
            items.extend([Item::Label(island), Item::Jump { opcode: GOTO, target, is_wide: true }]);
        }
        if !at_start.is_empty() {
            let entry = self.new_label();
            if !self.frames.is_empty() {
                self.frames.insert(0, (entry, initial.clone()));
            }
            at_start.insert(0, Item::Jump { opcode: GOTO, target: entry, is_wide: false });
            at_start.push(Item::Label(entry));
            self.items.splice(0..0, at_start);
        }
        Ok(())
    }

    fn write_instructions(&self, out: &mut Vec<u8>, offsets: &Offsets) {
        for (item, &offset) in self.items.iter().zip(&offsets.of_item) {
            let distance = |target: Label| i32::from(offsets.of(target)) - i32::from(offset);
            match item {
                Item::Bytes { start, end } => out.extend(&self.bytes[*start..*end]),
                Item::Label(_) => {}
                Item::Jump { opcode, target, is_wide: false } => {
                    out.push(*opcode);
                    out.extend(distance(*target).strict_as::<i16>().to_be_bytes());
                }
                Item::Jump { opcode, target, is_wide: true } => {
                    out.push(opcode - GOTO + GOTO_W);
                    out.put32(distance(*target));
                }
                Item::Switch { opcode, cases } => {
                    out.extend(&[*opcode, 0, 0, 0][..4 - usize::from(offset) % 4]);
                    out.put32(distance(cases[0].1));
                    if *opcode == TABLESWITCH {
                        out.put32(cases[1].0);
                        out.put32(cases[cases.len() - 1].0);
                    } else {
                        out.put32((cases.len() - 1).strict_as());
                    }
                    for &(key, target) in &cases[1..] {
                        if *opcode == LOOKUPSWITCH {
                            out.put32(key);
                        }
                        out.put32(distance(target));
                    }
                }
            }
        }
    }

    fn write_ranges(&self, out: &mut Vec<u8>, offsets: &Offsets) -> Result<()> {
        let holes: Vec<_> = self.holes.iter().map(|&(start, end)| (offsets.of(start), offsets.of(end))).collect();
        let mut entries = Vec::new();
        for range in &self.ranges {
            let (mut start, end) = (offsets.of(range.start), offsets.of(range.end));
            let later_holes = &holes[holes.partition_point(|hole| hole.0 < start)..];
            for &(hole_start, hole_end) in later_holes.iter().take_while(|hole| hole.1 <= end).chain(&[(end, end)]) {
                if start < hole_start {
                    entries.push([start, hole_start, offsets.of(range.handler), range.catch_type]);
                }
                start = hole_end;
            }
            if entries.len() > 0xFFFF {
                return Err(Error::TooLarge("with probes it would have too many exception handlers"));
            }
        }
        out.put16(entries.len().strict_as());
        entries.into_iter().flatten().for_each(|value| out.put16(value));
        Ok(())
    }

    fn stack_map(&self, initial: &Frame, offsets: &Offsets) -> Result<(usize, Vec<u8>)> {
        let mut frames: Vec<_> = self.frames.iter().rev().map(|(label, frame)| (offsets.of(*label), frame)).collect();
        frames.sort_by_key(|&(offset, _)| offset);
        frames.dedup_by_key(|&mut (offset, _)| offset);
        let (mut out, mut previous, mut previous_offset) = (Vec::new(), initial, None);
        for &(offset, frame) in &frames {
            let offset_of_new = |new| offsets.of(self.label_of_new(new));
            let delta = previous_offset.map_or(offset, |before: u16| offset - before - 1);
            frame.write(&mut out, previous, delta, offset_of_new)?;
            (previous, previous_offset) = (frame, Some(offset));
        }
        Ok((frames.len(), out))
    }

    fn line_table(&self, offsets: &Offsets) -> (usize, Vec<u8>) {
        let mut out = Vec::new();
        for &(first, line) in self.code.lines.iter().filter(|entry| entry.0 < self.code.instruction_count()) {
            out.put16(debug_offset(first, offsets));
            out.put16(line);
        }
        (out.len() / 4, out)
    }
}

/// What held from the first instruction also holds in code inserted before it.
fn debug_offset(instruction: u32, offsets: &Offsets) -> u16 {
    if instruction == 0 { 0 } else { offsets.of(Label(instruction)) }
}

fn variable_table(variables: &[LocalVariable], offsets: &Offsets) -> (usize, Vec<u8>) {
    let mut out = Vec::new();
    for variable in variables {
        let (start, end) = (debug_offset(variable.start, offsets), debug_offset(variable.end, offsets));
        if start < offsets.length {
            [start, end - start, variable.name, variable.descriptor, variable.slot]
                .into_iter()
                .for_each(|v| out.put16(v));
        }
    }
    (out.len() / 10, out)
}

//! Where JaCoCo puts its probes in a class, and what it calls the class. Both have held since its format 0x1007.
//!
//! A probe stands before each return and `athrow`, on each way into a place that has several, and before a line with a
//! call that the line before falls into.

use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Code, Operand, Result, text};
use std::collections::BTreeSet;

const CRC: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::Algorithm { init: 0, xorout: 0, ..crc::CRC_64_GO_ISO });
const JAVA_8: u8 = 52;
const JAVA_9: u8 = 53;

/// On the way from one instruction to another, or out of the method.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub from: u32,
    pub to: Option<u32>,
}

pub struct MethodProbes {
    pub signature: String,
    /// The number of the first in the class.
    pub first: usize,
    pub probes: Vec<Probe>,
}

pub struct ClassProbes {
    pub id: u64,
    /// None at all if the class has subroutines, which JaCoCo copies first.
    pub methods: Vec<MethodProbes>,
}

impl ClassProbes {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let (class, mut digest) = (ClassFile::parse(bytes)?, CRC.digest());
        // JaCoCo once read classes of Java 9 as if they were of Java 8, and has kept their ids.
        let version = if class.major_version == u16::from(JAVA_9) { JAVA_8 } else { bytes[7] };
        [&bytes[..7], &[version], &bytes[8..]].into_iter().for_each(|part| digest.update(part));
        let mut all = Self { id: digest.finalize(), methods: Vec::new() };
        for method in &class.methods {
            let Some(code) = Code::of(&class, method)? else { continue };
            if code.instructions.iter().any(|instruction| instruction.opcode == JSR) {
                all.methods.clear();
                break;
            }
            let signature = [text(method.name), text(method.descriptor)].concat();
            all.methods.push(MethodProbes { signature, first: all.count(), probes: probes_of(&code) });
        }
        Ok(all)
    }

    pub fn count(&self) -> usize {
        self.methods.last().map_or(0, |last| last.first + last.probes.len())
    }

    pub fn method(&self, signature: &str) -> Option<&MethodProbes> {
        self.methods.iter().find(|method| method.signature == signature)
    }

    /// The method that has the probe of this number, and its number there.
    pub fn holder(&self, probe: usize) -> Option<(&MethodProbes, usize)> {
        let method = self.methods[..self.methods.partition_point(|method| method.first <= probe)].last()?;
        Some((method, probe - method.first)).filter(|(method, own)| *own < method.probes.len())
    }
}

fn probes_of(code: &Code) -> Vec<Probe> {
    let count = code.instructions.len();
    let is_fallen_into = |index: usize| index > 0 && code.instructions[index - 1].falls_through();
    let mut ways_in: Vec<_> = (0..count).map(|index| usize::from(index == 0 || is_fallen_into(index))).collect();
    let jumps = code.instructions.iter().flat_map(|instruction| BTreeSet::from_iter(instruction.targets()));
    let guarded = code.handlers.iter().flat_map(|handler| [handler.start, handler.target]);
    jumps.chain(guarded).for_each(|target| ways_in[target as usize] += 1);
    let line_starts: BTreeSet<_> = code.lines.iter().map(|line| line.0).collect();
    let calls = (0..).zip(&code.instructions).filter(|(_, it)| (INVOKEVIRTUAL..=INVOKEDYNAMIC).contains(&it.opcode));
    let calling_lines: BTreeSet<_> = calls.filter_map(|(index, _)| line_starts.range(..=index).next_back()).collect();
    let mut probes = Vec::new();
    for (index, instruction) in (0u32..).zip(&code.instructions) {
        if is_fallen_into(index as usize) && (ways_in[index as usize] > 1 || calling_lines.contains(&index)) {
            probes.push(Probe { from: index - 1, to: Some(index) });
        }
        if matches!(instruction.opcode, IRETURN..=RETURN | ATHROW) {
            probes.push(Probe { from: index, to: None });
        } else if matches!(instruction.operand, Operand::Jump(_) | Operand::Switch(_)) {
            let mut seen = BTreeSet::new();
            let joins = instruction.targets().filter(|&target| ways_in[target as usize] > 1 && seen.insert(target));
            probes.extend(joins.map(|target| Probe { from: index, to: Some(target) }));
        }
    }
    probes
}

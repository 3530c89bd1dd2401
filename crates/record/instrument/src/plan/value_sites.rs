//! Where the probes of the type `values` go. They need no plan in the collector, as their events name their sites.

use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Code, Kind, MethodDescriptor, Operand, Result};
use difa_model::ValueSite;
use std::collections::BTreeMap;

/// Each costs a local, and some code at every return.
const MOST_COUNTED_LOOPS: usize = 8;

/// A method of `DifaValueClasses` that takes one value.
#[derive(Clone, Copy)]
pub struct Classifier {
    pub name: &'static str,
    pub kind: Kind,
}

/// What is looked at around an instruction.
#[derive(Clone, Copy)]
pub enum Watch {
    /// The top of the stack, before it.
    Operand(Classifier),
    /// The top of the stack, after it.
    Result(Classifier),
    /// Its two operands. `is_ordering` unless it only asks whether they are equal.
    Comparison { kind: Kind, is_ordering: bool },
}

/// The instructions from the target of a backward jump to the last such jump.
pub struct Loop {
    pub header: u32,
    pub last: u32,
}

pub struct ValueSites {
    pub is_initializer: bool,
    /// With their slots.
    pub parameters: Vec<(ValueSite, u16, Classifier)>,
    /// By instruction.
    pub instructions: Vec<(ValueSite, Option<Watch>)>,
    pub loops: Vec<Loop>,
}

impl ValueSites {
    pub fn of(class: &ClassFile, method: usize, code: &Code) -> Result<Self> {
        let method = &class.methods[method];
        let descriptor = MethodDescriptor::parse(method.descriptor)?;
        let (mut parameters, mut slot) = (Vec::new(), u16::from(!method.is_static()));
        for (parameter, index) in descriptor.parameters.iter().zip(0..=u8::MAX) {
            parameters.extend(classifier(parameter).map(|it| (ValueSite::parameter(index), slot, it)));
            slot += u16::from(Kind::of(parameter).slots());
        }
        let mut instructions = Vec::new();
        let mut loops = BTreeMap::new();
        let mut previous = NOP;
        for (instruction, index) in code.instructions.iter().zip(0..) {
            let comparison = |kind, is_ordering| Some(Watch::Comparison { kind, is_ordering });
            let watch = match (instruction.opcode, &instruction.operand) {
                (IRETURN..=ARETURN, _) => classifier(descriptor.result).map(Watch::Operand),
                (TABLESWITCH | LOOKUPSWITCH, _) => classifier(b"I").map(Watch::Operand),
                (LCMP, _) => comparison(Kind::Long, true),
                (FCMPL | FCMPG, _) => comparison(Kind::Float, true),
                (DCMPL | DCMPG, _) => comparison(Kind::Double, true),
                (IFLT..=IFLE, _) if !matches!(previous, LCMP..=DCMPG) => {
                    Some(Watch::Operand(Classifier { name: "againstZero", kind: Kind::Int }))
                }
                (opcode @ IF_ICMPEQ..=IF_ICMPLE, _) => comparison(Kind::Int, opcode >= IF_ICMPLT),
                (INVOKEVIRTUAL..=INVOKEINTERFACE, &Operand::Constant(callee)) => library_result(class, callee)?,
                _ => None,
            };
            instructions.push((ValueSite(instruction.offset), watch));
            let backward = instruction.targets().filter(|&target| target <= index && instruction.opcode != JSR);
            loops.extend(backward.map(|header| (header, index)));
            previous = instruction.opcode;
        }
        let loops = loops.into_iter().take(MOST_COUNTED_LOOPS).map(|(header, last)| Loop { header, last }).collect();
        Ok(Self { is_initializer: method.name == b"<clinit>", parameters, instructions, loops })
    }
}

/// The JDK has no probes at its own returns. What it says by a `boolean` shows in the branch that follows.
fn library_result(class: &ClassFile, callee: u16) -> Result<Option<Watch>> {
    let callee = class.pool.member(callee)?;
    let result = MethodDescriptor::parse(callee.descriptor)?.result;
    let is_telling = matches!(result, b"I" | b"C" | b"J" | b"F" | b"D" | b"Ljava/lang/String;");
    Ok(classifier(result).filter(|_| is_telling && callee.owner.starts_with(b"java/")).map(Watch::Result))
}

fn classifier(descriptor: &[u8]) -> Option<Classifier> {
    let kind = Kind::of(descriptor);
    let name = match descriptor {
        _ if kind == Kind::Void => return None,
        b"Z" => "truth",
        b"C" => "character",
        _ => "value",
    };
    Some(Classifier { name, kind })
}

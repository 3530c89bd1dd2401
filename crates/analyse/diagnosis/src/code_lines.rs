//! A class's code by source line, in a form that is equal for two builds unless the line was edited.

use difa_classfile::opcode::{ACONST_NULL, BIPUSH, GOTO, ICONST_0, SIPUSH};
use difa_classfile::{ClassFile, Code, Constant, Instruction, Operand, Result, text};
use std::collections::BTreeMap;

/// Constants nest, and a malformed file may nest them without end.
const MOST_NESTING: u32 = 6;
const ICONST_M1: u8 = ACONST_NULL + 1;
const ICONST_5: u8 = ICONST_0 + 5;
const INTEGER: u8 = 3;
const STRING: u8 = 8;

pub struct SourceLine {
    pub number: u16,
    /// Its signature.
    pub method: String,
    pub steps: Vec<Step>,
    /// How many instructions each jump leads ahead. It moves with any edit in between.
    pub jumps: Vec<i64>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// A string or a number.
    Value(String),
    Other(u8, String),
}

/// In the order of the source. A line that is in several methods, as with a lambda, stands once for each.
pub fn source_lines(class: &ClassFile) -> Result<Vec<SourceLine>> {
    let (constants, mut lines) = (Constants::of(class)?, BTreeMap::new());
    for method in &class.methods {
        let Some(code) = Code::of(class, method)? else { continue };
        let signature = format!("{}{}", text(method.name), text(method.descriptor));
        for ((at, instruction), number) in (0..).zip(&code.instructions).zip(code.line_of_each()) {
            let Some(number) = number else { continue };
            let new = || SourceLine { number, method: signature.clone(), steps: Vec::new(), jumps: Vec::new() };
            let line = lines.entry((number, without_numbering(&signature), signature.clone())).or_insert_with(new);
            line.jumps.extend(instruction.targets().map(|target| i64::from(target) - i64::from(at)));
            // The jump at the end of a block goes to whichever line is its last.
            if instruction.opcode != GOTO || line.steps.is_empty() {
                constants.add_steps(&code, at, instruction, &mut line.steps);
            }
        }
    }
    Ok(lines.into_values().collect())
}

/// Compilers number lambdas and anonymous classes, so a new one renames those after it.
pub fn without_numbering(name: &str) -> String {
    name.split('$').map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit())).collect::<Vec<_>>().join("$")
}

pub struct Constants<'c, 'a> {
    class: &'c ClassFile<'a>,
    bootstrap_methods: Vec<(u16, Vec<u16>)>,
}

impl<'c, 'a> Constants<'c, 'a> {
    pub fn of(class: &'c ClassFile<'a>) -> Result<Self> {
        Ok(Self { class, bootstrap_methods: class.bootstrap_methods()? })
    }

    /// Of a string or a number.
    pub fn value(&self, index: u16) -> Option<String> {
        match self.class.pool.get(index) {
            Constant::Number { tag: INTEGER, bytes } => Some(i32::from_be_bytes(bytes.try_into().ok()?).to_string()),
            Constant::Number { bytes, .. } => Some(format!("{bytes:?}")),
            Constant::Named { tag: STRING, text: index } => Some(text(self.class.pool.utf8(index).ok()?).into()),
            _ => None,
        }
    }

    fn add_steps(&self, code: &Code, at: u32, instruction: &Instruction, steps: &mut Vec<Step>) {
        let opcode = instruction.opcode;
        // A variable's range starts after the instruction that first writes it.
        let local = |slot: u16| {
            let variable = code.variables.iter().find(|it| it.slot == slot && (it.start..=it.end).contains(&(at + 1)));
            variable.map(|it| self.name(it.name, 0)).unwrap_or_default()
        };
        let step = match instruction.operand {
            Operand::None if (ICONST_M1..=ICONST_5).contains(&opcode) => {
                Step::Value((i32::from(opcode) - i32::from(ICONST_0)).to_string())
            }
            Operand::Immediate(value) if [BIPUSH, SIPUSH].contains(&opcode) => Step::Value(value.to_string()),
            Operand::Immediate(value) => Step::Other(opcode, value.to_string()),
            Operand::Local(slot) => Step::Other(opcode, local(slot)),
            Operand::Increment { local: slot, by } => Step::Other(opcode, format!("{} {by}", local(slot))),
            Operand::Constant(index) | Operand::MultiArray { class: index, .. } => {
                // The texts of a string concatenation are among these.
                steps.extend(self.arguments(index).iter().filter_map(|&it| self.value(it)).map(Step::Value));
                self.value(index).map_or_else(|| Step::Other(opcode, self.name(index, 0)), Step::Value)
            }
            Operand::Switch(ref cases) => {
                Step::Other(0, format!("{:?}", Vec::from_iter(cases[1..].iter().map(|it| it.0))))
            }
            Operand::None | Operand::Jump(_) => Step::Other(opcode, String::new()),
        };
        steps.push(step);
    }

    fn arguments(&self, index: u16) -> &[u16] {
        let Constant::Dynamic { bootstrap, .. } = self.class.pool.get(index) else { return &[] };
        self.bootstrap_methods.get(usize::from(bootstrap)).map_or(&[], |it| &it.1)
    }

    fn name(&self, index: u16, depth: u32) -> String {
        let join = |parts: &[u16]| Vec::from_iter(parts.iter().map(|&it| self.name(it, depth + 1))).join(" ");
        match self.class.pool.get(index) {
            _ if depth > MOST_NESTING => String::new(),
            Constant::Unusable | Constant::Number { .. } | Constant::Named { tag: STRING, .. } => String::new(),
            Constant::Utf8(bytes) => without_numbering(&text(bytes)),
            Constant::Named { text: part, .. } | Constant::MethodHandle { member: part, .. } => join(&[part]),
            Constant::Member { class, name_and_type, .. } => join(&[class, name_and_type]),
            Constant::NameAndType { name, descriptor } => join(&[name, descriptor]),
            Constant::Dynamic { name_and_type, .. } => join(&[&[name_and_type], self.arguments(index)].concat()),
        }
    }
}

//! Makes a method call one of ours first, which is how the agent hears from test frameworks and `System.exit`.

use difa_classfile::opcode::*;
use difa_classfile::{Assembler, ClassFile, Code, Frame, Kind, Member, MethodDescriptor, NewConstants, Range, Result};

/// Names are internal, with slashes. The hook is `static void hook(Object receiver, Object[] arguments)`; the receiver
/// is null in static methods and constructors.
#[derive(Clone, Debug)]
pub struct Hook {
    pub class: String,
    pub method: String,
    /// `None` hooks every overload.
    pub descriptor: Option<String>,
    pub hook_class: String,
    pub hook_method: String,
}

impl Hook {
    fn applies_to(&self, class: &ClassFile, method: &Member) -> bool {
        (self.class.as_bytes(), self.method.as_bytes()) == (class.name, method.name)
            && self.descriptor.as_ref().is_none_or(|descriptor| descriptor.as_bytes() == method.descriptor)
    }
}

pub fn insert_hooks(class: &ClassFile, hooks: &[Hook]) -> Result<Vec<u8>> {
    let mut edit = class.edit();
    for (index, method) in class.methods.iter().enumerate() {
        let hooks: Vec<_> = hooks.iter().filter(|hook| hook.applies_to(class, method)).collect();
        let Some(code) = Code::of(class, method)?.filter(|_| !hooks.is_empty()) else { continue };
        let initial = Frame::initial(class, method, &mut edit.constants)?;
        let mut out = Assembler::new(&code);
        for hook in hooks {
            call_hook(&mut out, method, hook, &mut edit.constants)?;
        }
        for (instruction, frame) in (0..).zip(code.frames(&initial)?) {
            out.place_with_frame(out.label_of(instruction), frame);
            out.copy(instruction, |_| None);
        }
        out.place(out.label_of(code.instructions.len() as u32));
        for handler in &code.handlers {
            let [start, end, target] = [handler.start, handler.end, handler.target].map(|index| out.label_of(index));
            out.ranges.push(Range { start, end, handler: target, catch_type: handler.catch_type });
        }
        let limits = (usize::from(code.max_stack).max(6), code.max_locals.into());
        edit.code.push((index, out.finish(&initial, limits, &mut edit.constants)?));
    }
    class.write(&edit)
}

fn call_hook(out: &mut Assembler, method: &Member, hook: &Hook, constants: &mut NewConstants) -> Result<()> {
    if method.is_static() || method.name == b"<init>" {
        out.emit(&[ACONST_NULL]);
    } else {
        out.load(Kind::Reference, 0);
    }
    let parameters = MethodDescriptor::parse(method.descriptor)?.parameters;
    out.push_short(parameters.len() as i16);
    out.emit_with_constant(ANEWARRAY, constants.class(b"java/lang/Object"));
    let mut slot = u16::from(!method.is_static());
    for (position, parameter) in (0..).zip(parameters) {
        out.emit(&[DUP]);
        out.push_short(position);
        out.load(Kind::of(parameter), slot);
        let boxes = ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];
        if let Some((&letter, name)) = b"ZBCSIJFD".iter().zip(boxes).find(|(letter, _)| **letter == parameter[0]) {
            let descriptor = format!("({})Ljava/lang/{name};", letter as char);
            out.emit_with_constant(
                INVOKESTATIC,
                constants.member(&format!("java/lang/{name}"), "valueOf", &descriptor),
            );
        }
        out.emit(&[AASTORE]);
        slot += u16::from(Kind::of(parameter).slots());
    }
    let descriptor = "(Ljava/lang/Object;[Ljava/lang/Object;)V";
    out.emit_with_constant(INVOKESTATIC, constants.member(&hook.hook_class, &hook.hook_method, descriptor));
    Ok(())
}

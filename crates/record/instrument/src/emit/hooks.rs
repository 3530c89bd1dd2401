//! Makes a method call one of ours first or last, which is how the agent hears from test frameworks and `System.exit`.

use az::StrictAs;
use difa_classfile::opcode::*;
use difa_classfile::{
    Assembler, ClassFile, Code, Frame, Instruction, Kind, Label, Member, MethodDescriptor, NewConstants, Operand,
    Range, Result, VerificationType,
};

/// Names are internal, with slashes. The hook is `static void hook(Object receiver, Object[] arguments)`; the receiver
/// is null in static methods and constructors.
#[derive(Clone, Debug, Default)]
pub struct Hook {
    pub class: String,
    pub method: String,
    /// `None` hooks every overload.
    pub descriptor: Option<String>,
    pub hook_class: String,
    pub hook_method: String,
    /// A third argument for the hook, an `int`, so that one can serve many methods.
    pub number: Option<i16>,
    /// The hook is called, with nulls, when the method returns or throws. It cannot be a constructor.
    pub is_at_end: bool,
    /// The hook returns an `Object`. Unless that is null, the method returns at once, with it as its result. No hook at
    /// the end is called then. The method's result must be an object or void.
    pub may_replace: bool,
    /// The hook is called when the method returns an object, and takes that `Object` before its other arguments.
    pub takes_result: bool,
    /// It is the class's calls of such a method that go to the hook instead, whose first parameter is the receiver, as
    /// an `Object`, if there is one.
    pub takes_calls: bool,
}

impl Hook {
    /// The descriptor of the hook, if it takes this call.
    fn descriptor_for(&self, class: &ClassFile, call: &Instruction) -> Option<String> {
        let (INVOKEVIRTUAL | INVOKESTATIC | INVOKEINTERFACE, &Operand::Constant(callee)) = (call.opcode, &call.operand)
        else {
            return None;
        };
        let (callee, descriptor) = (class.pool.member(callee).ok()?, self.descriptor.as_ref()?);
        let is_taken = (self.method.as_bytes(), descriptor.as_bytes()) == (callee.name, callee.descriptor);
        let start = if call.opcode == INVOKESTATIC { "(" } else { "(Ljava/lang/Object;" };
        is_taken.then(|| descriptor.replacen('(', start, 1))
    }

    fn applies_to(&self, class: &ClassFile, method: &Member) -> bool {
        !self.takes_calls
            && (self.class.as_bytes(), self.method.as_bytes()) == (class.name, method.name)
            && self.descriptor.as_ref().is_none_or(|descriptor| descriptor.as_bytes() == method.descriptor)
    }
}

pub fn insert_hooks(class: &ClassFile, hooks: &[Hook]) -> Result<Vec<u8>> {
    let mut edit = class.edit();
    let takers: Vec<_> = hooks.iter().filter(|it| it.takes_calls && it.class.as_bytes() == class.name).collect();
    let taker_of = |call: &Instruction| takers.iter().find_map(|hook| Some((hook, hook.descriptor_for(class, call)?)));
    for (index, method) in class.methods.iter().enumerate() {
        let hooks: Vec<_> = hooks.iter().filter(|hook| hook.applies_to(class, method)).collect();
        let is_hooked = |code: &Code| !hooks.is_empty() || code.instructions.iter().any(|it| taker_of(it).is_some());
        let Some(code) = Code::of(class, method)?.filter(is_hooked) else { continue };
        let initial = Frame::initial(class, method, &mut edit.constants)?;
        let mut out = Assembler::new(&code);
        let (with_result, hooks): (Vec<_>, Vec<_>) = hooks.into_iter().partition(|hook| hook.takes_result);
        let (at_end, at_start): (Vec<_>, Vec<_>) = hooks.into_iter().partition(|hook| hook.is_at_end);
        for hook in at_start {
            push_arguments(&mut out, method, &mut edit.constants)?;
            call(&mut out, hook, &mut edit.constants);
            if hook.may_replace {
                return_unless_null(&mut out, method, &initial, &mut edit.constants)?;
            }
        }
        let end = copy_code(&mut out, &code, &initial, |out, _, instruction| {
            for hook in with_result.iter().filter(|_| instruction.opcode == ARETURN) {
                out.emit(&[DUP]);
                push_arguments(out, method, &mut edit.constants)?;
                call(out, hook, &mut edit.constants);
            }
            if (IRETURN..=RETURN).contains(&instruction.opcode) {
                call_at_end(out, &at_end, &mut edit.constants);
            }
            let Some((hook, descriptor)) = taker_of(instruction) else { return Ok(true) };
            out.emit_with_constant(
                INVOKESTATIC,
                edit.constants.member(&hook.hook_class, &hook.hook_method, &descriptor),
            );
            Ok(false)
        })?;
        if !at_end.is_empty() {
            let (handler, throwable) = (out.new_label(), edit.constants.class(b"java/lang/Throwable"));
            let frame = Frame { locals: Vec::new(), stack: vec![VerificationType::Object(throwable)] };
            out.place_with_frame(handler, Some(frame));
            call_at_end(&mut out, &at_end, &mut edit.constants);
            out.emit(&[ATHROW]);
            out.ranges.push(Range { start: out.label_of(0), end, handler, catch_type: 0 });
        }
        let limits = (usize::from(code.max_stack) + 7, code.max_locals.into());
        edit.code.push((index, out.finish(&initial, limits, &mut edit.constants)?));
    }
    class.write(&edit)
}

/// Lets `before` put code ahead of each instruction, and say whether that is still needed. Returns the end's label.
pub(super) fn copy_code(
    out: &mut Assembler,
    code: &Code,
    initial: &Frame,
    mut before: impl FnMut(&mut Assembler, u32, &Instruction) -> Result<bool>,
) -> Result<Label> {
    for (index, frame) in (0..).zip(code.frames(initial)?) {
        out.place_with_frame(out.label_of(index), frame);
        if before(out, index, &code.instructions[index as usize])? {
            out.copy(index, |_| None);
        }
    }
    let end = out.label_of(code.instruction_count());
    out.place(end);
    for handler in &code.handlers {
        let [start, end, target] = [handler.start, handler.end, handler.target].map(|index| out.label_of(index));
        out.ranges.push(Range { start, end, handler: target, catch_type: handler.catch_type });
    }
    Ok(end)
}

fn push_arguments(out: &mut Assembler, method: &Member, constants: &mut NewConstants) -> Result<()> {
    if method.is_static() || method.name == b"<init>" {
        out.emit(&[ACONST_NULL]);
    } else {
        out.load(Kind::Reference, 0);
    }
    let parameters = MethodDescriptor::parse(method.descriptor)?.parameters;
    out.push_short(parameters.len().strict_as());
    out.emit_with_constant(ANEWARRAY, constants.class(b"java/lang/Object"));
    let mut slot = u16::from(!method.is_static());
    for (position, parameter) in (0..).zip(parameters) {
        out.emit(&[DUP]);
        out.push_short(position);
        out.load(Kind::of(parameter), slot);
        let boxes = ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];
        if let Some((&letter, name)) = b"ZBCSIJFD".iter().zip(boxes).find(|(letter, _)| **letter == parameter[0]) {
            let descriptor = format!("({})Ljava/lang/{name};", letter as char);
            out.emit_with_constant(INVOKESTATIC, constants.member(format!("java/lang/{name}"), "valueOf", &descriptor));
        }
        out.emit(&[AASTORE]);
        slot += u16::from(Kind::of(parameter).slots());
    }
    Ok(())
}

fn return_unless_null(
    out: &mut Assembler,
    method: &Member,
    initial: &Frame,
    constants: &mut NewConstants,
) -> Result<()> {
    let go_on = out.new_label();
    out.emit(&[DUP]);
    out.jump(IFNULL, go_on);
    match MethodDescriptor::parse(method.descriptor)?.result {
        b"V" => out.emit(&[RETURN]),
        [b'L', class @ .., b';'] | class @ [b'[', ..] => {
            out.emit_with_constant(CHECKCAST, constants.class(class));
            out.emit(&[ARETURN]);
        }
        _ => return Err(difa_classfile::Error::Invalid("a hook cannot replace a primitive result")),
    }
    let stack = vec![VerificationType::object("java/lang/Object", constants)];
    out.place_with_frame(go_on, Some(Frame { locals: initial.locals.clone(), stack }));
    out.emit(&[POP]);
    Ok(())
}

fn call_at_end(out: &mut Assembler, hooks: &[&Hook], constants: &mut NewConstants) {
    for hook in hooks {
        out.emit(&[ACONST_NULL, ACONST_NULL]);
        call(out, hook, constants);
    }
}

fn call(out: &mut Assembler, hook: &Hook, constants: &mut NewConstants) {
    hook.number.into_iter().for_each(|number| out.push_short(number));
    let number = if hook.number.is_some() { "I" } else { "" };
    let result = if hook.may_replace { "Ljava/lang/Object;" } else { "V" };
    let taken = if hook.takes_result { "Ljava/lang/Object;" } else { "" };
    let descriptor = format!("({taken}Ljava/lang/Object;[Ljava/lang/Object;{number}){result}");
    out.emit_with_constant(INVOKESTATIC, constants.member(&hook.hook_class, &hook.hook_method, &descriptor));
}

//! The probes by which the agent follows what tests leave in static fields. They send no event.

use super::hooks::copy_code;
use crate::{Setter, library_setter};
use difa_classfile::opcode::*;
use difa_classfile::{Assembler, ClassFile, Code, Frame, Instruction, MemberRef, Operand, Result, text};

/// Before it, `ldc` cannot push a class (JVMS 4.4).
const JAVA_5: u16 = 49;

/// The methods of the JDK's maps that touch only the entry of their first argument.
const KEYED_METHODS: [&str; 10] = [
    "get",
    "containsKey",
    "getOrDefault",
    "put",
    "putIfAbsent",
    "compute",
    "computeIfAbsent",
    "computeIfPresent",
    "remove",
    "replace",
];

/// Programs leave the ids of their requests there, which only end up in logs.
const LOG_CONTEXTS: [&str; 2] = ["org.slf4j.MDC", "org.apache.logging.log4j.ThreadContext"];

/// Whether a method that reads a static field of this type gets probes for the keys that it looks up.
pub fn is_map_type(descriptor: &[u8]) -> bool {
    descriptor.starts_with(b"Ljava/util/") && descriptor.ends_with(b"Map;")
}

/// For a call that such a method probes: how many arguments it has. The owner may have dots or slashes.
pub fn keyed_arguments(owner: &[u8], name: &[u8], descriptor: &[u8]) -> Option<usize> {
    let is_keyed = owner.starts_with(b"java")
        && owner.ends_with(b"Map")
        && KEYED_METHODS.iter().any(|known| known.as_bytes() == name)
        && descriptor.starts_with(b"(Ljava/lang/Object;");
    let arguments = descriptor.iter().take_while(|&&byte| byte != b')').filter(|&&byte| byte == b';').count();
    (is_keyed && arguments <= 2).then_some(arguments)
}

/// Makes a class tell when its initialiser has ended, which keys it looks up, and when it may set a library's state.
/// `None` if it has nothing to tell.
pub fn watch_shared_state(class: &ClassFile) -> Result<Option<Vec<u8>>> {
    let mut edit = class.edit();
    for (index, method) in class.methods.iter().enumerate() {
        let is_initializer = method.name == b"<clinit>" && class.major_version >= JAVA_5;
        let Some(code) = Code::of(class, method)? else { continue };
        let reads_map =
            |it: &Instruction| it.opcode == GETSTATIC && member(class, it).is_some_and(|it| is_map_type(it.descriptor));
        // An initialiser may fill a table with thousands of calls, and is no test.
        let has_keys = method.name != b"<clinit>" && code.instructions.iter().any(reads_map);
        let libraries: Vec<_> = code.instructions.iter().map(|it| library_set_by(class, it)).collect();
        if !has_keys && !is_initializer && libraries.iter().all(Option::is_none) {
            continue;
        }
        let initial = Frame::initial(class, method, &mut edit.constants)?;
        let mut out = Assembler::new(&code);
        copy_code(&mut out, &code, &initial, |out, at, instruction| {
            if let Some((library, setter)) = libraries[at as usize] {
                let library = edit.constants.class(library);
                let mut probe = |out: &mut Assembler, name| {
                    out.emit_with_constant(LDC_W, library);
                    let probe = edit.constants.member("java/lang/DifaLibraries", name, "(Ljava/lang/Class;)V");
                    out.emit_with_constant(INVOKESTATIC, probe);
                };
                probe(out, "calling");
                out.emit_with_constant(instruction.opcode, setter);
                probe(out, "called");
                return Ok(false);
            }
            let called =
                member(class, instruction).filter(|_| matches!(instruction.opcode, INVOKEVIRTUAL | INVOKEINTERFACE));
            if let Some(count) =
                called.and_then(|it| keyed_arguments(it.owner, it.name, it.descriptor)).filter(|_| has_keys)
            {
                out.emit(if count == 1 { &[DUP] } else { &[SWAP, DUP_X1] });
                let probe = edit.constants.member("java/lang/DifaKeys", "lookedUp", "(Ljava/lang/Object;)V");
                out.emit_with_constant(INVOKESTATIC, probe);
            } else if is_initializer && instruction.opcode == RETURN {
                out.emit_with_constant(LDC_W, class.this_class);
                let probe = edit.constants.member("java/lang/DifaState", "initialized", "(Ljava/lang/Class;)V");
                out.emit_with_constant(INVOKESTATIC, probe);
            }
            Ok(true)
        })?;
        let limits = (usize::from(code.max_stack) + 1, code.max_locals.into());
        edit.code.push((index, out.finish(&initial, limits, &mut edit.constants)?));
    }
    (!edit.code.is_empty()).then(|| class.write(&edit)).transpose()
}

/// The class whose static state the instruction may set, and the instruction's constant.
fn library_set_by<'a>(class: &ClassFile<'a>, instruction: &Instruction) -> Option<(&'a [u8], u16)> {
    let (INVOKESTATIC | PUTSTATIC, &Operand::Constant(index)) = (instruction.opcode, &instruction.operand) else {
        return None;
    };
    let callee = class.pool.member(index).ok().filter(|_| class.major_version >= JAVA_5)?;
    // This only spares the probes in most calls within the project. They tell the rest apart as they run.
    let top = |name: &'a [u8]| {
        let package = name.iter().rposition(|&byte| byte == b'/').map_or(&[][..], |end| &name[..end]);
        package.split(|&byte| byte == b'/').take(3)
    };
    if top(callee.owner).eq(top(class.name)) || callee.owner.starts_with(b"java/lang/Difa") {
        return None;
    }
    let owner = text(callee.owner).replace('/', ".");
    let setter = library_setter(instruction.opcode, &owner, &text(callee.name), &text(callee.descriptor));
    (setter == Some(Setter::Other) && !LOG_CONTEXTS.contains(&owner.as_str())).then_some((callee.owner, index))
}

fn member<'a>(class: &ClassFile<'a>, instruction: &Instruction) -> Option<MemberRef<'a>> {
    let Operand::Constant(index) = instruction.operand else { return None };
    class.pool.member(index).ok()
}

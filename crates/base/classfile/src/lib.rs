//! Reads, edits and writes class files (JVMS chapter 4) by splicing: the constant pool only grows, everything but
//! edited `Code` attributes is copied as it is, and existing stack map frames are moved and never recomputed.
#![forbid(unsafe_code)]

mod assembler;
mod class;
mod code;
mod descriptor;
mod error;
mod frames;
mod instruction;
mod layout;
pub mod opcode;
mod pool;
mod reader;

pub use assembler::{Assembler, Label, Range};
pub use class::{Attribute, ClassEdit, ClassFile, Member, access};
pub use code::{Code, Handler, LocalVariable};
pub use descriptor::{Kind, MethodDescriptor};
pub use error::{Error, Result};
pub use frames::{Frame, VerificationType};
pub use instruction::{Instruction, Operand};
pub use pool::{Constant, MemberRef, NewConstants, Pool, text};
pub use reader::Reader;

//! A traced class, and those of its methods that have run.

use crate::decode::liveness::Liveness;
use crate::decode::post_dominators::ControlFlow;
use difa_model::ClassInfo;
use difa_trace::{FieldRef, MethodPlan};
use std::sync::Arc;

pub struct Class {
    pub info: Arc<ClassInfo>,
    pub loader: u32,
    pub is_test_code: bool,
    pub plans: Vec<MethodPlan>,
    pub fields: Vec<FieldRef>,
    /// By field: its slot and its variable.
    pub resolved_fields: Vec<Option<(u32, u32)>>,
    /// By plan: its index in the program's methods.
    pub methods: Vec<Option<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MethodKind {
    Initializer,
    Constructor,
    Static,
    Instance,
}

pub struct Method {
    pub class: u32,
    pub plan: u32,
    pub first_id: u32,
    /// Numbers in `Symbols`.
    pub name: u32,
    pub signature: u32,
    pub entry_statement: u32,
    /// What a method reference to it is known as.
    pub reference_name: u32,
    pub kind: MethodKind,
    pub reports_this: bool,
    /// It may be the body of a fork-join task, whose result any thread may ask the task for.
    pub computes_task: bool,
    pub registers: u32,
    pub first_stack_register: u32,
    pub parameter_registers: Box<[u32]>,
    pub control: Option<ControlFlow>,
    pub liveness: Option<Liveness>,
}

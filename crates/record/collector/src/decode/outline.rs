//! What the store keeps of a class's plans.

use crate::decode::classes::Class;
use az::StrictAs;
use difa_model::{Act, MethodOutline, Outline, Part};
use difa_trace::{MethodPlan, Operation};

pub fn outline_of(class: &Class) -> Outline {
    Outline {
        methods: class.plans.iter().map(method_outline).collect(),
        fields: class.fields.iter().map(|field| (field.owner.clone(), field.name.clone())).collect(),
    }
}

fn method_outline(plan: &MethodPlan) -> MethodOutline {
    let mut parts = Vec::new();
    let mut first_step = 0;
    for steps in plan.steps.chunk_by(|a, b| (a.block, a.line) == (b.block, b.line)) {
        parts.push(Part {
            block: steps[0].block,
            line: steps[0].line,
            starts_handler: plan.handlers.contains(&first_step),
            acts: steps.iter().flat_map(|step| acts_of(&step.operation)).flatten().collect(),
        });
        first_step += steps.len().strict_as::<u32>();
    }
    let callees = plan.calls.iter().map(|call| [&*call.owner, &call.signature].join(".")).collect();
    MethodOutline { index: plan.index, locals: plan.variables.clone(), callees, parts }
}

fn acts_of(operation: &Operation) -> [Option<Act>; 2] {
    let act = match *operation {
        Operation::Increment { variable, .. } => {
            return [variable.map(Act::ReadsLocal), variable.map(Act::WritesLocal)];
        }
        Operation::Load { variable, .. } => variable.map(Act::ReadsLocal),
        Operation::Store { variable, .. } => variable.map(Act::WritesLocal),
        Operation::GetField { field, .. } => Some(Act::ReadsField(field)),
        Operation::PutField { field, .. } => Some(Act::WritesField(field)),
        Operation::LoadElement { .. } => Some(Act::ReadsElement),
        Operation::StoreElement { .. } => Some(Act::WritesElement),
        Operation::Call(call) => Some(Act::Calls(call)),
        Operation::Compute { pops: 0, .. } => Some(Act::Makes),
        Operation::Compute { .. } => Some(Act::Computes),
        Operation::Branch { .. } | Operation::Switch(_) => Some(Act::Decides),
        Operation::Return { size } => Some(Act::Returns { has_value: size > 0 }),
        Operation::ReturnObject { .. } => Some(Act::Returns { has_value: true }),
        Operation::Throw => Some(Act::Throws),
        _ => None,
    };
    [act, None]
}

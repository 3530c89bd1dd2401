//! Which locals a method may still read. The others need not tell two states of a frame apart.

use az::StrictAs;
use difa_trace::{MethodPlan, Operation};

/// Later locals are taken to be live.
const TRACKED_LOCALS: u16 = 64;

pub struct Liveness {
    /// By step, a bit for each local.
    before: Vec<u64>,
    /// A plan does not say what its handlers cover, so what they read is live everywhere.
    always: u64,
}

impl Liveness {
    pub fn of(plan: &MethodPlan) -> Self {
        let bit = |slot: u16| 1u64.checked_shl(slot.into()).unwrap_or(0);
        let (mut before, mut has_changed) = (vec![0; plan.steps.len()], true);
        while std::mem::take(&mut has_changed) {
            for (index, step) in plan.steps.iter().enumerate().rev() {
                let successors = step.operation.successors(index.strict_as());
                let after = successors.filter_map(|next| before.get(next as usize)).fold(0, |all, live| all | live);
                let live = match step.operation {
                    Operation::Load { slot, .. } | Operation::Increment { slot, .. } => after | bit(slot),
                    Operation::Store { slot, .. } => after & !bit(slot),
                    Operation::Ret => u64::MAX,
                    _ => after,
                };
                has_changed |= std::mem::replace(&mut before[index], live) != live;
            }
        }
        let always = plan.handlers.iter().fold(0, |all, &handler| all | before[handler as usize]);
        Self { before, always }
    }

    pub fn is_live(&self, slot: u16, before_step: u32) -> bool {
        slot >= TRACKED_LOCALS || (self.before[before_step as usize] | self.always) >> slot & 1 == 1
    }
}

//! Takes what counters in the JVM report, by the rules by which events count for a test or a set-up.

use super::Collector;
use crate::replay::attribution;
use difa_model::SetupKind;
use difa_trace::{BlockEdge, Counts, Work};

impl Collector {
    pub(super) fn add_counts(&mut self, Counts { thread: number, work, passages }: Counts) {
        let task = if let Work::Task(id) = work { self.program.method_with_id(id) } else { None };
        self.choose_test(number, |program, tests, thread| match task {
            Some(method) => attribution::attribute_task(program, tests, thread, method, None),
            None => thread.test,
        });
        let (program, thread) = (&mut self.program, &self.threads[&number]);
        let initializers = match &work {
            Work::Initializers(ids) if self.is_shared => {
                ids.iter().filter_map(|&id| program.method_with_id(id)).collect()
            }
            _ => Vec::new(),
        };
        let mut test = self.running.iter_mut().find(|test| test.id == thread.test && initializers.is_empty());
        for (id, BlockEdge { from, to }, count) in passages {
            let Some((method, to)) = program.method_with_id(id).zip(to) else { continue };
            if let Some(test) = &mut test {
                let edge = (from.map(|from| program.block(method, from)), program.block(method, to));
                test.tally.pass(method, edge, count);
            } else if from.is_none() && initializers.is_empty() {
                self.setup.note_outside_initializers(thread, method);
            } else if from.is_none() {
                for &initializer in &initializers {
                    let class = program.symbols.methods[program.methods[initializer as usize].name].0;
                    self.setup.add((SetupKind::StaticInitializer, Some(class)), method);
                }
            }
        }
    }
}

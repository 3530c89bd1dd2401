//! The arrays in which threads count. Each has one writer, and is never cleared: we keep a copy, and report what differs.

use crate::jvm::{Env, LongArray, Longs, Reference};
use difa_instrument::CounterGroup;
use difa_trace::{Counts, Work};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The counters of some methods of a loaded class.
pub struct Group {
    /// The class's first.
    pub first_id: u32,
    pub plan: CounterGroup,
}

/// How `DifaCounters.java` names a thread's table: 0 for its own work, the first method of a task, or the negated id of an
/// initialiser.
pub type TableKey = i32;

#[derive(Default)]
pub struct ThreadCounters {
    tables: Vec<Table>,
    /// Scratch space for an array's present values.
    now: Vec<u64>,
}

struct Table {
    key: TableKey,
    work: Work,
    /// By the address of their group.
    arrays: FxHashMap<usize, Array>,
}

struct Array {
    group: Arc<Group>,
    counters: LongArray,
    reported: Vec<u64>,
}

impl ThreadCounters {
    pub fn is_in_use(&self) -> bool {
        !self.tables.is_empty()
    }

    /// `None` if the heap has no room for it.
    pub fn array<'call>(
        &mut self,
        env: Env<'call>,
        key: TableKey,
        group: &Arc<Group>,
    ) -> Option<Reference<'call, Longs>> {
        let position = self.tables.iter().rposition(|table| table.key == key).unwrap_or_else(|| {
            let initializers = self.tables.iter().map(|table| table.key).chain([key]).filter(|&key| key < 0);
            let work = match key {
                0 => Work::Own,
                1.. => Work::Task(key.unsigned_abs()),
                _ => Work::Initializers(initializers.map(i32::unsigned_abs).collect()),
            };
            self.tables.push(Table { key, work, arrays: FxHashMap::default() });
            self.tables.len() - 1
        });
        let (arrays, address) = (&mut self.tables[position].arrays, Arc::as_ptr(group).addr());
        if let std::collections::hash_map::Entry::Vacant(entry) = arrays.entry(address) {
            let length = group.plan.counter_count();
            entry.insert(Array {
                group: group.clone(),
                counters: LongArray::new(env, length)?,
                reported: vec![0; length],
            });
        }
        Some(arrays[&address].counters.local(env))
    }

    /// What is new in the tables that are `wanted`.
    pub fn take(&mut self, env: Env, thread: u32, wanted: impl Fn(TableKey) -> bool) -> Vec<Counts> {
        let mut all = Vec::new();
        for table in self.tables.iter_mut().filter(|table| wanted(table.key)) {
            let mut passages = Vec::new();
            for Array { group, counters, reported } in table.arrays.values_mut() {
                counters.read(env, &mut self.now);
                if self.now == *reported {
                    continue;
                }
                for (counter, (&now, old)) in self.now.iter().zip(reported).enumerate().filter(|(_, it)| *it.0 > *it.1)
                {
                    let (count, (method, meaning)) = (now - std::mem::replace(old, now), group.plan.meaning(counter));
                    passages.extend(meaning.map(|passage| (group.first_id + method, passage, count)));
                }
            }
            all.extend((!passages.is_empty()).then(|| Counts { thread, work: table.work.clone(), passages }));
        }
        all
    }

    /// For tables in which nothing counts any more.
    pub fn delete(&mut self, env: Env, is_over: impl Fn(TableKey) -> bool) {
        let tables = self.tables.extract_if(.., |table| is_over(table.key));
        tables.flat_map(|table| table.arrays.into_values()).for_each(|array| array.counters.delete(env));
    }
}

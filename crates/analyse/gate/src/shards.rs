//! Which of the wanted tests one shard runs.

use crate::context::Context;
use crate::shard_plan::{ShardPlan, class_of, method_of};
use difa_impact::{Gate, needs_of_all};
use difa_runner::Shard;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone)]
pub struct Shards {
    /// From 0.
    own: u64,
    plan: Arc<ShardPlan>,
}

/// For one kind of JVM.
pub struct Share {
    shards: Shards,
    /// The shards of the classes that the plan lacks. Those stay whole, as it is not known what their tests share.
    new_classes: HashMap<String, u64>,
    /// The tests that run here whoever has them: those that an own test has come to need, and those that are not due
    /// at first, since only this shard would see what makes them so.
    kept: HashSet<String>,
}

impl Shards {
    pub fn new(context: &Context, Shard { index, count }: Shard) -> Self {
        let kept = context.store.as_ref().and_then(ShardPlan::kept_in).filter(|plan| plan.count == count);
        let plan = match (kept, &context.store) {
            (Some(plan), _) => plan,
            (None, None) => ShardPlan::new(&context.known, &[], count),
            (None, Some(store)) => {
                // Damage is the same in every copy of the store, and makes its tests due.
                let headers = Vec::from_iter(&context.known.headers);
                let needs = needs_of_all(store, &headers).unwrap_or_else(|_| vec![Vec::new(); headers.len()]);
                let plan = ShardPlan::new(&context.known, &needs, count);
                if context.is_recording {
                    plan.keep_in(store);
                }
                plan
            }
        };
        Self { own: index - 1, plan: plan.into() }
    }

    /// `test_classes` are those of the module, each with its number of test methods.
    pub fn share(
        &self,
        test_classes: &BTreeMap<String, usize>,
        module: Option<&str>,
        due: &BTreeSet<&str>,
        not_due: HashSet<String>,
        gate: Option<&Gate>,
    ) -> Share {
        let planned: HashSet<_> = self.plan.classes.keys().map(|class| without_module(class)).collect();
        let mut new: Vec<_> = test_classes.iter().filter(|it| !planned.contains(it.0.as_str())).collect();
        new.sort_by_key(|&(_, &tests)| Reverse(tests));
        // Small modules would otherwise all fall to the first shard.
        let first = xxh3_64(module.unwrap_or_default().as_bytes()) % self.plan.count;
        let shards = (first..self.plan.count).chain(0..first).take(new.len());
        let mut loads: Vec<_> = shards.map(|shard| (shard, 0)).collect();
        let assign = |(class, tests): (&String, &usize)| {
            let least = loads.iter_mut().min_by_key(|it| it.1).expect("there is a shard");
            least.1 += tests;
            (class.clone(), least.0)
        };
        let mut share =
            Share { shards: self.clone(), new_classes: new.into_iter().map(assign).collect(), kept: not_due };
        let own = due.iter().copied().filter(|test| share.owner(test) == self.own);
        let needed: Vec<_> = match gate {
            Some(gate) => gate.with_companions(own).map(str::to_owned).collect(),
            None => self.plan.repeated.iter().filter(|it| it.0 == self.own).map(|it| it.1.clone()).collect(),
        };
        share.kept.extend(needed);
        share
    }
}

impl Share {
    pub fn is_elsewhere(&self, test: &str) -> bool {
        self.owner(test) != self.shards.own && !self.kept.contains(test)
    }

    fn owner(&self, test: &str) -> u64 {
        let (plan, method, class) = (&self.shards.plan, method_of(test), class_of(test));
        let by_name = |name: &str| xxh3_64(name.as_bytes()) % plan.count;
        match (plan.methods.get(method), plan.classes.get(class)) {
            (Some(&shard), _) | (None, Some(&Some(shard))) => shard,
            (None, Some(None)) => by_name(method),
            (None, None) => self.new_classes.get(without_module(class)).copied().unwrap_or_else(|| by_name(class)),
        }
    }
}

fn without_module(class: &str) -> &str {
    class.rsplit(':').next().unwrap_or(class)
}

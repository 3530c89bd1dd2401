//! What the store after a sharded build needs besides the shards' tests.

use crate::journal::Journal;
use crate::ledger::Ledger;
use crate::shard_plan::ShardPlan;
use anyhow::{Result, bail};
use difa_store::Store;

pub fn is_shard(store: &Store) -> bool {
    ShardPlan::kept_in(store).is_some()
}

/// After the tests of `sources` have been merged into `target`.
pub fn merge_shards(sources: &[Store], target: &Store) -> Result<()> {
    let mut journal = Journal::load(target)?;
    for source in sources {
        journal.join(Journal::load(source)?);
    }
    journal.save(target)?;
    let shards: Vec<_> = sources.iter().filter(|store| is_shard(store)).collect();
    let Some(first) = shards.first() else { return Ok(()) };
    let plan = ShardPlan::kept_in(first);
    let stray = shards.iter().find(|store| ShardPlan::kept_in(store) != plan);
    target.take_salt_of(first);
    let ledger = Ledger::joined(shards.iter().map(|store| Ledger::load(store)));
    // The other shards still have the recording that one of them has forgotten.
    for (test, recorded_at) in &ledger.forgotten {
        if target.header(test).is_ok_and(|header| header.recorded_at <= *recorded_at) {
            target.remove_test(test)?;
        }
    }
    Ledger { forgotten: Default::default(), ..ledger }.save(target);
    ShardPlan::drop_from(target);
    if let Some(stray) = stray {
        let (first, stray) = (first.path().display(), stray.path().display());
        bail!(
            "{first} and {stray} are shards of different stores or numbers, so some tests may have run in neither. Those are due in the merged store"
        );
    }
    Ok(())
}

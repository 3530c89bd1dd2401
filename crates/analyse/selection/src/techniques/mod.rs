//! Chooses tests by their profiles, and measures how good a choice is. No I/O.
//!
//! Tests are numbered from 0, as in `difa_features`. No result depends on the number of threads.

mod allowance;
mod blend;
mod budget;
mod companions;
mod distance;
mod evaluation;
mod exact;
mod hierarchy;
mod overview;
mod pursuit;
mod reason;
mod scaling;
mod selector;
mod signature;
mod spread;

pub use allowance::Allowance;
pub use blend::{Blend, RiskModel};
pub use budget::Budget;
pub use companions::Companions;
pub use distance::{MAX_EXACT_TESTS, Metric, MetricSpace, PairDistances};
pub use evaluation::{Defects, Estimate, Evaluation, Measurement, Technique};
pub use exact::SmallestCover;
pub use hierarchy::{Hierarchy, Linkage};
pub use overview::{MAX_EXACT_OVERVIEW, Overview};
pub use pursuit::next_audits;
pub use reason::{Choice, Reason};
pub use selector::Selector;
pub use signature::{Comparison, Grouping, Signatures, Weights};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Independent streams of one seed, so that replications can run in any order.
fn generator(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(stream);
    generator
}

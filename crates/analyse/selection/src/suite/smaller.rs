//! What else a user could ask for, when keeping every feature takes most of the suite.

use crate::suite::selection::prepare_blend;
use crate::suite::{Selection, SelectionPlan, Suite, types_name};
use crate::techniques::Budget;
use anyhow::Result;
use difa_features::Features;
use difa_model::{ProfileType, ProfileTypes, counted};

/// Of a smaller suite, a tenth is no test.
const FEWEST_TESTS: usize = 10;
const BUDGET_PERCENTS: [f64; 2] = [25.0, 10.0];

impl SelectionPlan {
    /// For a complete cover of more than half of the suite: what fewer types and budgets would keep.
    pub fn smaller_selections(&self, suite: &Suite, features: &Features, made: &Selection) -> Result<Option<String>> {
        let tests = suite.tests.len();
        if self.budget.is_some() || !self.technique.is_cover() || 2 * made.chosen.len() <= tests || tests < FEWEST_TESTS
        {
            return Ok(None);
        }
        let seconds = suite.seconds();
        let size = |count: usize| format!("{} ({:.0}%)", counted(count, "test"), 100.0 * count as f64 / tests as f64);
        let mut lines = Vec::new();
        for types in [ProfileTypes::BASIC, ProfileType::Bb.into(), ProfileType::Mc.into()] {
            if types != suite.types && types.without(suite.types).is_empty() {
                let mut selector = self.selector(suite, &seconds, None, features)?;
                selector.by_coverage(&Features::merge(suite, types)?)?;
                let (option, count) = (format!("--profile {}", types_name(types)), selector.finish().len());
                lines.push((count, format!("{option:<17}{}, with every feature of those types", size(count))));
            }
        }
        let blend = prepare_blend(suite, features)?;
        for percent in BUDGET_PERCENTS {
            let mut selector = self.selector(suite, &seconds, Some(Budget::Percent(percent)), features)?;
            selector.by_blend(&blend);
            let chosen = selector.finish();
            let kept = crate::suite::selection::features_kept(features, &made.given, &chosen)?;
            let share = 100 * kept / features.unique().max(1);
            let option = format!("--budget {percent}%");
            lines.push((chosen.len(), format!("{option:<17}{}, with {share}% of the features", size(chosen.len()))));
        }
        lines.retain(|&(count, _)| count < made.chosen.len());
        let listed: String = lines.iter().map(|(_, line)| format!("\n  {line}")).collect();
        Ok((!lines.is_empty())
            .then(|| format!("Keeping every feature takes over half of the suite. For fewer:{listed}")))
    }
}

//! How few passing tests have a statement, and the branches, def-use pairs and flows at it.

use super::finding::{Finding, by_method, log_of_count};
use crate::checks::Run;
use crate::locate::features::Keys;
use crate::locate::signals::Signal;
use crate::locate::spectrum::{Spectrum, can_compare_flows};
use difa_model::{ProfileType, Variable};
use rustc_hash::FxHashSet;

pub fn measure(findings: &mut [Finding], run: &Run, keys: &Keys, spectrum: &Spectrum) {
    let names = run.names;
    let rarity = |passing: u32| -log_of_count(passing as usize);
    let mut leaving = vec![u32::MAX; names.blocks.len()];
    for (edge, key) in keys.pairs(ProfileType::Bbe) {
        leaving[edge.from as usize] = leaving[edge.from as usize].min(spectrum.count(key));
    }
    let [mut uses, mut definitions] = [(); 2].map(|()| vec![u32::MAX; names.statements.len()]);
    for (pair, key) in keys.pairs(ProfileType::Dup).filter(|(it, _)| run.is_program(it.from) && run.is_program(it.to)) {
        uses[pair.to as usize] = uses[pair.to as usize].min(spectrum.count(key));
        definitions[pair.from as usize] = definitions[pair.from as usize].min(spectrum.count(key));
    }
    let mut of_class = vec![0; names.classes.len()];
    for (method, &key) in names.methods.iter().zip(&keys.methods) {
        of_class[method.class as usize] = of_class[method.class as usize].max(spectrum.count(key));
    }
    let newly_fed = variables_with_new_flows(run, keys, spectrum);

    for (method, findings) in by_method(findings) {
        let rarest = findings.iter().map(|it| it.passing).min().unwrap_or(0);
        for Finding { candidate, key, number, signals, passing, .. } in findings {
            let gain = |rarer: u32, of: u32| rarity(rarer.min(of)) - rarity(of);
            signals.set(Signal::Rarity, rarity(*passing));
            signals.set(Signal::OnlyFailing, *passing == 0);
            signals.set(Signal::MethodRarity, rarity(spectrum.count(keys.methods[method as usize])));
            signals.set(Signal::RarestInMethod, rarity(rarest));
            signals.set(Signal::ClassRarity, rarity(of_class[names.methods[method as usize].class as usize]));
            let branch = candidate.ends_blocks.iter().map(|&block| leaving[block as usize]).min();
            signals.set(Signal::BranchRarity, branch.map_or(0.0, |it| gain(it, *passing)));
            let Some(number) = *number else { continue };
            let with_pairs = spectrum.count(*key);
            let (used, defined) = (uses[number as usize], definitions[number as usize]);
            signals.set(Signal::UseRarity, gain(used, with_pairs));
            signals.set(Signal::DefinitionRarity, gain(defined, with_pairs));
            signals.set(Signal::OnlyFailingPair, with_pairs > 0 && used.min(defined) == 0);
            signals.set(
                Signal::NewFlow,
                run.written_names(number)
                    .any(|(is_local, name)| newly_fed.contains(&(is_local.then_some(method), name))),
            );
        }
    }
}

/// Each as its method, if it is a local, and its name.
fn variables_with_new_flows<'r>(run: &Run<'r>, keys: &Keys, spectrum: &Spectrum) -> FxHashSet<(Option<u32>, &'r str)> {
    let mut found = FxHashSet::default();
    if let Some(known) = spectrum.flows.as_ref().filter(|_| can_compare_flows(run.profile)) {
        keys.for_each_flow(|variable, key| {
            found.extend((!known.contains(&key)).then(|| match &run.names.variables[variable as usize] {
                Variable::Local { method, name } => (Some(*method), name.as_str()),
                Variable::Field { name, .. } => (None, name.as_str()),
            }))
        });
    }
    found
}

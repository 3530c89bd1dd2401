//! Plans and emits every method of a class.

use crate::emit::probed_code::ProbedCode;
use crate::emit::{counters, jacoco, probes};
use crate::plan::context::ClassContext;
use crate::plan::counters::{CounterGroup, CounterPlan};
use crate::plan::method;
use crate::plan::value_sites::ValueSites;
use crate::structure::describe::{self, codes_of};
use difa_classfile::{ClassFile, Error, Result};
use difa_model::{ProfileType, ProfileTypes, UntracedMethod};
use difa_trace::{ClassPlan, Detail};
use serde::{Deserialize, Serialize};

/// Which probes a class gets.
#[derive(Clone, Copy)]
pub struct Probing {
    pub detail: Detail,
    pub has_values: bool,
    /// Counters in place of events. They give `bb` and `bbe`, whatever the detail.
    pub has_counters: bool,
}

impl Probing {
    /// `keeps_events` is for an event log, from which other types may be replayed.
    pub fn needed_for(types: ProfileTypes, keeps_events: bool) -> Self {
        let has_counters = !keeps_events && types.iter().all(|kind| matches!(kind, ProfileType::Bb | ProfileType::Bbe));
        let detail = if has_counters { Detail::Calls } else { Detail::needed_for(types) };
        Self { detail, has_values: types.contains(ProfileType::Values), has_counters }
    }
}

impl From<Detail> for Probing {
    fn from(detail: Detail) -> Self {
        Self { detail, has_values: false, has_counters: false }
    }
}

/// A class with probes, whose event ids count from 0 until it is linked.
#[derive(Debug, Serialize, Deserialize)]
pub struct Instrumented {
    bytes: Vec<u8>,
    /// Where the integer constants that hold ids lie in `bytes`.
    id_offsets: Vec<usize>,
    pub plan: ClassPlan,
    /// The methods that could not take probes, and were left as they were.
    pub untraced: Vec<UntracedMethod>,
    /// No class gets counters ahead of time.
    #[serde(skip)]
    pub counters: Vec<CounterGroup>,
}

impl Instrumented {
    /// The class file, with its ids counting from `first_id`.
    pub fn link(&self, first_id: u32) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &offset in &self.id_offsets {
            let id = bytes[offset..].first_chunk_mut().expect("an id lies in the class");
            *id = (u32::from_be_bytes(*id) + first_id).to_be_bytes();
        }
        bytes
    }
}

/// Whether the class has been through [`instrument`].
pub fn has_probes(class: &ClassFile) -> bool {
    (1..class.pool.count())
        .flat_map(|index| class.pool.class_name(index))
        .any(|name| [probes::PROBE, counters::COUNTERS].map(str::as_bytes).contains(&name))
}

pub fn instrument(class: &ClassFile, probing: impl Into<Probing>) -> Result<Instrumented> {
    instrument_into(class, None, probing.into())
}

/// Gives the plan of `original`, with the probes in `rewritten`, which is what JaCoCo made of it.
pub fn instrument_after_jacoco(
    original: &ClassFile,
    rewritten: &ClassFile,
    probing: impl Into<Probing>,
) -> Result<Instrumented> {
    instrument_into(original, Some(rewritten), probing.into())
}

fn instrument_into(class: &ClassFile, rewritten: Option<&ClassFile>, probing: Probing) -> Result<Instrumented> {
    let Probing { detail, has_values, has_counters } = probing;
    let codes = codes_of(class)?;
    let (output, rewritten_codes) = (rewritten.unwrap_or(class), rewritten.map(codes_of).transpose()?);
    let info = describe::describe_with(class, &codes)?;
    let mut context = ClassContext::new(class, detail, codes.iter().map(Option::is_some).collect())?;
    let mut untraced = Vec::new();
    // A method's probes rely on which of its neighbours are traced, so start again when one turns out not to be.
    loop {
        let mut edit = output.edit();
        let (mut methods, mut id_offsets, mut id_count) = (Vec::new(), Vec::new(), 0);
        let mut groups = Vec::new();
        let untraced_before = untraced.len();
        for (index, code) in codes.iter().enumerate() {
            let Some(code) = code.as_ref().filter(|_| context.is_traced[index]) else { continue };
            let mark = edit.constants.mark();
            let attempt = method::plan(&mut context, index, code, id_count).and_then(|planned| {
                // Planning looks only at code that can run, and one bad step would make a whole log unreadable.
                planned
                    .plan
                    .check(detail, &info.methods[index].blocks, context.fields.len())
                    .map_err(Error::Invalid)?;
                let probed = match &rewritten_codes {
                    Some(codes) => jacoco::find_in(&class.methods[index], code, output, codes)?,
                    None => ProbedCode { class, method: index, code, alignment: None },
                };
                let value_sites = has_values.then(|| ValueSites::of(class, index, code)).transpose()?;
                let blocks = &info.methods[index].blocks;
                let counters =
                    has_counters.then(|| CounterPlan::new(class, code, &planned, blocks, &groups)).transpose()?;
                let emitted = match &counters {
                    Some(counters) => counters::emit(&probed, &planned, counters, &mut edit.constants)?,
                    None => probes::emit(&probed, &planned, value_sites.as_ref(), detail, &mut edit.constants)?,
                };
                edit.constants.pool_count()?;
                counters.into_iter().for_each(|counters| counters.join(id_count, &mut groups));
                Ok((planned, probed.method, emitted))
            });
            match attempt {
                Ok((planned, method, emitted)) => {
                    id_count += planned.id_count;
                    id_offsets.extend(emitted.id_offsets.iter().map(|offset| output.pool_end() + offset));
                    edit.code.push((method, emitted.code));
                    methods.push(planned.into_plan(detail));
                }
                Err(error) => {
                    edit.constants.roll_back(mark);
                    context.is_traced[index] = false;
                    let name = format!("{}.{}", info.name, info.methods[index].signature);
                    untraced.push(UntracedMethod { name, reason: error.to_string() });
                }
            }
        }
        if untraced.len() == untraced_before {
            edit.code.sort_by_key(|&(method, _)| method);
            let plan = ClassPlan { info, id_count, methods, fields: context.fields };
            return Ok(Instrumented { bytes: output.write(&edit)?, id_offsets, plan, untraced, counters: groups });
        }
    }
}

//! What `DifaSteps.java` says of a step: on each line a kind and its values, apart by tabs.

use difa_model::{Change, Input, Shared};

#[derive(Default)]
pub struct Report {
    pub writes: Vec<(Shared, Vec<Change>)>,
    pub uses: Vec<Shared>,
    pub keys: Vec<u16>,
    pub unwatched: Vec<Shared>,
    pub shared_instances: Vec<String>,
}

impl Report {
    /// `None` if any line is not understood.
    pub fn parse(text: &str) -> Option<Self> {
        let mut report = Self::default();
        let digest = |number: &str| number.parse().ok().map(i64::cast_unsigned);
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["target", ref target @ ..] => report.writes.push((shared(target)?, Vec::new())),
                ["change", place, before, after, key] => {
                    let (place, before, after) = (digest(place)?, digest(before)?, digest(after)?);
                    report.writes.last_mut()?.1.push(Change { place, before, after, key: key.parse().ok() });
                }
                ["used", ref target @ ..] => report.uses.push(shared(target)?),
                ["unwatched", ref target @ ..] => report.unwatched.push(shared(target)?),
                ["instance", class] => report.shared_instances.push(class.into()),
                ["key", number] => report.keys.push(number.parse().ok()?),
                _ => return None,
            }
        }
        Some(report)
    }
}

fn shared(cells: &[&str]) -> Option<Shared> {
    Some(match *cells {
        ["field", class, field] => Shared::Field(class.into(), field.into()),
        ["property", name] => Shared::Input(Input::Property(name.into())),
        ["default", what] => Shared::Default(what.into()),
        ["setup", scope] => Shared::Caches(scope.into()),
        ["database"] => Shared::Database,
        _ => return None,
    })
}

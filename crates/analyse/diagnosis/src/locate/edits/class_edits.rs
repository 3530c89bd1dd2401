//! The lines and declarations in which two builds of a class differ.

use super::edit::{Edit, Kind, Line};
use super::recorded::ChangedClass;
use crate::code_lines::{Constants, SourceLine, Step, source_lines, without_numbering};
use crate::locate::site::Site;
use anyhow::Result;
use difa_classfile::{ClassFile, Constant, text};
use difa_model::{Checksum, ClassInfo};
use difa_store::Store;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::{BTreeMap, BTreeSet};

/// A shorter text would be found in any message.
const SHORTEST_WORD: usize = 4;
const SYNTHETIC: u16 = 0x1000;

#[derive(Default)]
struct Build {
    /// Without the code, so that its checksums are those of declarations.
    declared: ClassInfo,
    lines: Vec<SourceLine>,
    /// By field.
    constants: BTreeMap<String, String>,
    texts: BTreeSet<String>,
}

/// An edit, with the values that it took away and those that it brought.
struct Found {
    edit: Edit,
    values: [Vec<String>; 2],
    is_constant: bool,
    changes_only_values: bool,
}

pub fn between(store: &Store, classes: &[ChangedClass]) -> Result<Vec<Edit>> {
    let read = |build: Checksum| anyhow::Ok(store.class_file(build)?.and_then(|bytes| Build::parse(&bytes).ok()));
    let mut found = Vec::new();
    for class in classes {
        if let (Some(then), Some(now)) = (class.then.map_or(Ok(Some(Build::default())), read)?, read(class.now)?) {
            let comparison = Comparison { then: &then, now: &now, is_test_code: class.is_test_code };
            found.extend(comparison.lines().into_iter().chain(comparison.declarations()));
        }
    }
    // A compiler copies a constant into the lines that use it, which nobody has edited.
    let (mut constants, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.is_constant);
    let mut edits = Vec::new();
    for other in others {
        match constants.iter_mut().find(|constant| other.changes_only_values && explains(constant, &other)) {
            Some(constant) => constant.edit.lines.extend(other.edit.lines),
            None => edits.push(other.edit),
        }
    }
    Ok(constants.into_iter().map(|it| it.edit).chain(edits).collect())
}

fn explains(constant: &Found, line: &Found) -> bool {
    let ([then, now], [removed, added]) = (&constant.values, &line.values);
    let is_replaced = |(old, new): (&String, &String)| old.replace(&then[0], &now[0]) == *new;
    !removed.is_empty() && removed.len() == added.len() && removed.iter().zip(added).all(is_replaced)
}

impl Build {
    fn parse(bytes: &[u8]) -> difa_classfile::Result<Self> {
        let mut class = ClassFile::parse(bytes)?;
        let (lines, values) = (source_lines(&class)?, Constants::of(&class)?);
        let constants = class.fields.iter().filter_map(|field| {
            Some((text(field.name).into(), values.value(field.attribute("ConstantValue")?.u16().ok()?)?))
        });
        let constants = constants.collect();
        let texts = (0..class.pool.count()).filter_map(|index| match class.pool.get(index) {
            Constant::Utf8(bytes) => Some(text(bytes).into()),
            _ => None,
        });
        let texts = texts.collect();
        class.methods.iter_mut().for_each(|method| method.attributes.retain(|it| it.name != b"Code"));
        Ok(Self { declared: difa_instrument::describe(&class)?, lines, constants, texts })
    }

    /// By name or signature.
    fn members(&self) -> BTreeMap<&str, Checksum> {
        let fields = self.declared.fields.iter().map(|it| (&*it.name, it.access, it.checksum));
        let methods = self.declared.methods.iter().map(|it| (&*it.signature, it.access, it.checksum));
        fields.chain(methods).filter(|it| it.1 & SYNTHETIC == 0).map(|it| (it.0, it.2)).collect()
    }
}

struct Comparison<'b> {
    then: &'b Build,
    now: &'b Build,
    is_test_code: bool,
}

impl Comparison<'_> {
    fn lines(&self) -> Vec<Found> {
        let (then, now) = (&self.then.lines, &self.now.lines);
        let name = |line: &SourceLine| without_numbering(line.method.split('(').next().unwrap_or_default());
        let [old_keys, new_keys] =
            [then, now].map(|lines| Vec::from_iter(lines.iter().map(|it| (name(it), &it.steps))));
        let (mut found, mut rerouted, mut edited) = (Vec::new(), Vec::new(), BTreeSet::new());
        for difference in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            let (tag, old, new) = difference.as_tag_tuple();
            let (old_lines, new_lines) = (&then[old], &now[new.clone()]);
            if tag == DiffTag::Equal {
                rerouted.extend(old_lines.iter().zip(new_lines).filter(|it| it.0.jumps != it.1.jumps).map(|it| it.1));
                continue;
            }
            edited.extend(old_lines.iter().chain(new_lines).map(name));
            for (at, line) in new_lines.iter().enumerate() {
                let before = old_lines.get(at).filter(|_| old_lines.len() == new_lines.len());
                found.push(self.line(Kind::Line, before, line));
            }
            if let (DiffTag::Delete, Some(last)) = (tag, old_lines.last()) {
                let mut neighbours = now[new.start..].iter().chain(now[..new.start].iter().rev());
                let neighbour = neighbours.find(|it| it.method == last.method);
                found.extend(neighbour.map(|line| self.line(Kind::RemovedLines, Some(line), line)));
            }
        }
        // Where only a brace has moved, only jumps differ.
        rerouted.retain(|line| !edited.contains(&name(line)));
        found.extend(rerouted.into_iter().map(|line| self.line(Kind::Line, Some(line), line)));
        found
    }

    fn line(&self, kind: Kind, before: Option<&SourceLine>, line: &SourceLine) -> Found {
        let (class, old_steps) = (&self.now.declared, before.map_or(&[][..], |it| &it.steps));
        let only_in = |own: &[Step], other: &[Step]| {
            let differs = |&(at, step): &(usize, &Step)| {
                if own.len() == other.len() { other[at] != *step } else { !other.contains(step) }
            };
            let value = |(_, step): (_, &Step)| if let Step::Value(value) = step { Some(value.clone()) } else { None };
            own.iter().enumerate().filter(differs).filter_map(value).collect::<Vec<_>>()
        };
        let values = [only_in(old_steps, &line.steps), only_in(&line.steps, old_steps)];
        let is_alike = |pair: (&Step, &Step)| pair.0 == pair.1 || matches!(pair, (Step::Value(_), Step::Value(_)));
        let mut edit = self.edit(kind, format!("{}.{}:{}", class.name, line.method, line.number));
        edit.site.line = Some(line.number);
        edit.lines.push(Line { class: class.checksum, method: line.method.clone(), number: line.number });
        edit.words = words(values.iter().flatten().filter(|_| before.is_some()));
        let changes_only_values =
            old_steps.len() == line.steps.len() && old_steps.iter().zip(&line.steps).all(is_alike);
        Found { edit, values, is_constant: false, changes_only_values }
    }

    fn declarations(&self) -> Vec<Found> {
        let (class, then, now) = (&self.now.declared, self.then.members(), self.now.members());
        let in_code = |build: &Build, value: &String| {
            build.lines.iter().flat_map(|it| &it.steps).any(|it| matches!(it, Step::Value(own) if own == value))
        };
        // Among these are the values in the annotations that changed.
        let texts = self.then.texts.symmetric_difference(&self.now.texts);
        let texts =
            words(texts.filter(|it| {
                !in_code(self.then, it) && !in_code(self.now, it) && !it.chars().all(char::is_alphanumeric)
            }));
        let found = |member: Option<&str>| {
            let has_code = self.now.lines.iter().any(|it| Some(&*it.method) == member);
            let statement = member.map_or_else(|| class.name.clone(), |member| format!("{}.{member}", class.name));
            let mut edit = self.edit(Kind::Declaration(member.filter(|_| has_code).map(str::to_owned)), statement);
            let value = |build: &Build| Vec::from_iter(member.and_then(|it| build.constants.get(it)).cloned());
            let values = [value(self.then), value(self.now)];
            let name = member.map_or(class.name.rsplit('.').next(), |it| it.split('(').next()).map(str::to_owned);
            edit.words = words(name.iter().chain(values.iter().flatten()).chain(&texts));
            let is_constant = values.iter().all(|it| !it.is_empty()) && values[0] != values[1];
            Found { edit, values, is_constant, changes_only_values: false }
        };
        let is_new_class = self.then.declared.name.is_empty();
        // A new method is suspected by its lines.
        let is_new_code =
            |member: &str| !then.contains_key(member) && self.now.lines.iter().any(|it| it.method == member);
        let members: BTreeSet<_> = then.keys().chain(now.keys()).copied().filter(|_| !is_new_class).collect();
        let members = members.into_iter().filter(|it| then.get(it) != now.get(it) && !is_new_code(it)).map(Some);
        let own = (self.then.declared.declaration_checksum != class.declaration_checksum).then_some(None);
        members.chain(own).map(found).collect()
    }

    fn edit(&self, kind: Kind, statement: String) -> Edit {
        let class = &self.now.declared;
        let site = Site { file: class.source_path(), line: None, statement };
        let (lines, words, is_test_code) = (Vec::new(), Vec::new(), self.is_test_code);
        Edit { site, kind, version: class.checksum, class: class.name.clone(), lines, words, is_test_code }
    }
}

/// In a concatenation, a control character stands for each variable part.
fn words<'v>(values: impl Iterator<Item = &'v String>) -> Vec<String> {
    let parts = values.flat_map(|value| value.split(char::is_control)).map(str::trim);
    parts.filter(|part| part.len() >= SHORTEST_WORD).map(str::to_owned).collect()
}

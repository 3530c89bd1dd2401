//! Makes a folder of JUnit XML list each skipped test by itself, with a reason.
//!
//! What a tool writes for them depends on the framework: one entry for a whole class or method, one without a reason, or
//! nothing. So we take those entries out, and write our own.

use anyhow::{Context, Result};
use quick_xml::events::{BytesEnd, BytesStart, Event};
use quick_xml::name::QName;
use quick_xml::{Reader, Writer, XmlVersion};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Each of our reasons starts so, also the one in `PlatformSkipping.java`.
pub const SKIPPED_BY_US: &str = "skipped by difa-profile";

pub struct SkippedCase {
    pub class: String,
    pub name: String,
    /// `None` if its framework skips it. Then an entry that gives the framework's reason stands.
    pub reason: Option<String>,
}

#[derive(Default)]
struct Report {
    /// Up to the end of the root, but without the entries that were taken out.
    events: Vec<Event<'static>>,
    taken_out: i64,
    /// The class and the method of each entry that is left.
    listed: BTreeSet<(String, String)>,
}

/// Files from before `since` are of an earlier build.
pub fn list_skipped(folder: &Path, since: SystemTime, cases: &[SkippedCase]) -> Result<()> {
    let classes: BTreeSet<_> =
        cases.iter().filter(|case| case.reason.is_some()).map(|it| top_level(&it.class)).collect();
    let mut reports = BTreeMap::new();
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let (path, time) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?.modified()?)))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("TEST-") && name.ends_with(".xml") && time >= since {
            let report = Report::read(&path, &classes).with_context(|| format!("cannot read {name}"))?;
            reports.insert(path, (report, Vec::new()));
        }
    }
    let listed: BTreeSet<_> = reports.values().flat_map(|(report, _)| report.listed.clone()).collect();
    for case in cases.iter().filter(|it| it.reason.is_some() || !listed.contains(&key(&it.class, &it.name))) {
        let own = file_of(folder, &case.class);
        let file = if reports.contains_key(&own) { own } else { file_of(folder, top_level(&case.class)) };
        reports.entry(file).or_insert_with(|| (Report::empty(top_level(&case.class)), Vec::new())).1.push(case);
    }
    for (path, (report, cases)) in reports.into_iter().filter(|(_, it)| it.0.taken_out > 0 || !it.1.is_empty()) {
        std::fs::write(&path, report.with(&cases)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

impl Report {
    fn empty(class: &str) -> Self {
        let counts = ["time", "tests", "errors", "skipped", "failures"].map(|name| (name, "0"));
        let root = BytesStart::new("testsuite").with_attributes([("name", class)]).with_attributes(counts);
        Self { events: vec![Event::Start(root)], ..Self::default() }
    }

    /// `classes` are those in which we have skipped tests, so that an entry without a reason may be ours.
    fn read(path: &Path, classes: &BTreeSet<&str>) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let (mut reader, mut report) = (Reader::from_reader(&bytes[..]), Self::default());
        reader.config_mut().expand_empty_elements = true;
        let (mut start, mut entry, mut is_ours) = (0, Default::default(), false);
        loop {
            let event = reader.read_event()?.into_owned();
            match &event {
                Event::Start(tag) if is(tag, "testcase") => {
                    (start, is_ours) = (report.events.len(), false);
                    entry = key(&attribute(tag, "classname")?, &attribute(tag, "name")?);
                }
                Event::Start(tag) if is(tag, "skipped") => {
                    let reason = attribute(tag, "message")?;
                    // JUnit's vintage engine fills the gap with a text of its own.
                    let is_missing = reason.is_empty() || reason == "<unknown>";
                    is_ours = reason.starts_with(SKIPPED_BY_US) || is_missing && classes.contains(top_level(&entry.0));
                }
                Event::End(tag) if *tag == BytesEnd::new("testcase") && is_ours => {
                    report.events.truncate(start);
                    report.taken_out += 1;
                    continue;
                }
                Event::End(tag) if *tag == BytesEnd::new("testcase") => drop(report.listed.insert(entry.clone())),
                Event::End(tag) if *tag == BytesEnd::new("testsuite") => return Ok(report),
                Event::Eof => anyhow::bail!("it is cut off"),
                _ => {}
            }
            report.events.push(event);
        }
    }

    fn with(self, cases: &[&SkippedCase]) -> Result<Vec<u8>> {
        let (mut writer, gain) = (Writer::new(Vec::new()), i64::try_from(cases.len())? - self.taken_out);
        // The schemas have the suite's own output after its tests.
        let last =
            self.events.iter().rposition(|it| matches!(it, Event::End(tag) if *tag == BytesEnd::new("testcase")));
        let is_output = |it: &Event| matches!(it, Event::Start(tag) if is(tag, "system-out") || is(tag, "system-err"));
        let end =
            (last.unwrap_or(0)..self.events.len()).find(|&at| is_output(&self.events[at])).unwrap_or(self.events.len());
        for event in &self.events[..end] {
            writer.write_event(match event {
                Event::Start(tag) if is(tag, "testsuite") => Event::Start(recounted(tag, gain)?),
                other => other.borrow(),
            })?;
        }
        for SkippedCase { class, name, reason } in cases {
            let attributes = [("name", &*difa_model::one_line(name)), ("classname", class), ("time", "0")];
            writer.create_element("testcase").with_attributes(attributes).write_inner_content(|writer| {
                writer
                    .create_element("skipped")
                    .with_attributes(reason.as_deref().map(|it| ("message", it)))
                    .write_empty()
                    .map(drop)
            })?;
            writer.get_mut().push(b'\n');
        }
        self.events[end..].iter().try_for_each(|event| writer.write_event(event.borrow()))?;
        writer.write_event(Event::End(BytesEnd::new("testsuite")))?;
        Ok(writer.into_inner())
    }
}

fn recounted(suite: &BytesStart, gain: i64) -> Result<BytesStart<'static>> {
    let mut recounted = BytesStart::new("testsuite");
    for given in suite.attributes() {
        let given = given?;
        match ["tests", "skipped"].into_iter().find(|name| given.key == QName(name)) {
            Some(name) => {
                recounted.push_attribute((name, &*(attribute(suite, name)?.parse::<i64>()? + gain).to_string()))
            }
            None => recounted.push_attribute(given),
        }
    }
    Ok(recounted)
}

fn is(tag: &BytesStart, name: &str) -> bool {
    tag.name() == QName(name)
}

/// Empty if there is none.
fn attribute(tag: &BytesStart, name: &str) -> Result<String> {
    let value = tag.try_get_attribute(name)?.map(|it| it.normalized_value(XmlVersion::Implicit1_0).map(String::from));
    Ok(value.transpose()?.unwrap_or_default())
}

fn key(class: &str, name: &str) -> (String, String) {
    (class.to_owned(), name.split(['(', '[', '{']).next().unwrap_or(name).to_owned())
}

fn top_level(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

fn file_of(folder: &Path, class: &str) -> PathBuf {
    folder.join(format!("TEST-{}.xml", class.replace(|c: char| !c.is_alphanumeric() && !".$_-".contains(c), "_")))
}

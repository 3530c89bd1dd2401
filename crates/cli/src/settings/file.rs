//! Finds and reads the file.

use crate::options::UsageError;
use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command};
use difa_impact::Rules;
use difa_model::one_line;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const NAME: &str = "difa.toml";

#[derive(Default)]
pub struct Settings {
    pub store: Option<PathBuf>,
    pub defaults: Vec<OptionDefault>,
    pub rules: Arc<Rules>,
}

#[derive(Clone)]
pub struct OptionDefault {
    /// Without the hyphens before it.
    pub option: String,
    /// As on a command line.
    pub words: Vec<String>,
    /// The file and the line.
    pub place: String,
}

struct File {
    path: PathBuf,
    text: String,
}

type Value<'t> = Spanned<DeValue<'t>>;

impl Settings {
    /// From the nearest file here or above. `run` is that command's description.
    pub fn find(run: &Command) -> Result<Self> {
        let here = dunce::canonicalize(".").unwrap_or_default();
        let Some(folder) = here.ancestors().find(|folder| folder.join(NAME).is_file()) else {
            return Ok(Self::default());
        };
        let path = folder.join(NAME);
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}, which must be UTF-8", path.display()))?;
        let file = File { path, text };
        let table = DeTable::parse(&file.text)
            .map_err(|error| file.error(error.span().unwrap_or_default(), error.message()))?;
        let options = || run.get_arguments().filter(|it| !matches!(it.get_action(), ArgAction::Help));
        let (mut settings, mut rules) = (Self::default(), Rules::new(folder.to_owned()));
        for (key, value) in table.get_ref() {
            let in_line = |error: anyhow::Error| file.error(value.span(), &format!("{error:#}"));
            match (&**key.get_ref(), options().find(|it| it.get_long() == Some(key.get_ref()))) {
                ("always", _) => rules.always_run(file.texts(value)?),
                ("ignore", _) => rules.ignore(file.texts(value)?).map_err(in_line)?,
                ("rules", _) => file.read_rules(value, &mut rules)?,
                ("store", _) => settings.store = Some(folder.join(file.text(value)?)),
                (_, Some(option)) => settings.defaults.push(file.default_of(option, value)?),
                (name, None) => {
                    let known =
                        ["always", "ignore", "rules", "store"].into_iter().chain(options().filter_map(Arg::get_long));
                    return Err(file.unknown(name, key.span(), known));
                }
            }
        }
        Ok(Self { rules: rules.into(), ..settings })
    }
}

impl File {
    fn read_rules(&self, value: &Value, rules: &mut Rules) -> Result<()> {
        let incomplete = |span| self.error(span, "write each rule as `[[rules]]`, with its `paths` and its `tests`");
        for rule in value.get_ref().as_array().ok_or_else(|| incomplete(value.span()))?.iter() {
            let (mut paths, mut tests) = (Vec::new(), Vec::new());
            for (key, value) in rule.get_ref().as_table().ok_or_else(|| incomplete(rule.span()))? {
                match &**key.get_ref() {
                    "paths" => paths = self.texts(value)?,
                    "tests" => tests = self.texts(value)?,
                    name => {
                        let error = self.unknown(name, key.span(), ["paths", "tests"].into_iter());
                        return Err(UsageError(format!("{error}. Other keys go above the first [[rules]]")).into());
                    }
                }
            }
            if paths.is_empty() || tests.is_empty() {
                return Err(incomplete(rule.span()));
            }
            rules.tie(paths, tests).map_err(|error| self.error(rule.span(), &format!("{error:#}")))?;
        }
        Ok(())
    }

    fn default_of(&self, option: &Arg, value: &Value) -> Result<OptionDefault> {
        let name = option.get_long().unwrap_or_default();
        let is_path = option.get_value_names().is_some_and(|names| names.iter().any(|it| it == "FILE" || it == "DIR"));
        let word = |text: String| match is_path && text != "-" {
            true => format!("--{name}={}", self.path.with_file_name("").join(text).display()),
            false => format!("--{name}={text}"),
        };
        let words = match option.get_action() {
            ArgAction::SetTrue => {
                let is_set = value.get_ref().as_bool().ok_or_else(|| self.error(value.span(), "give true or false"))?;
                Vec::from_iter(is_set.then(|| format!("--{name}")))
            }
            ArgAction::Append => self.texts(value)?.into_iter().map(word).collect(),
            _ => vec![word(self.texts(value)?.join(","))],
        };
        Ok(OptionDefault { option: name.to_owned(), words, place: self.place(value.span()) })
    }

    /// One alone needs no brackets.
    fn texts(&self, value: &Value) -> Result<Vec<String>> {
        match value.get_ref().as_array() {
            Some(values) => values.iter().map(|value| self.text(value)).collect(),
            None => Ok(vec![self.text(value)?]),
        }
    }

    fn text(&self, value: &Value) -> Result<String> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Float(number) => Ok(number.to_string()),
            _ => Err(self.error(value.span(), "give a text in quotes")),
        }
    }

    fn unknown<'k>(&self, key: &str, span: Range<usize>, known: impl Iterator<Item = &'k str>) -> anyhow::Error {
        let likeness = |known: &str| strsim::jaro_winkler(&key.to_lowercase().replace('_', "-"), known);
        let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        self.error(span, &format!("unknown key `{}`: the nearest known key is `{nearest}`", one_line(key)))
    }

    fn error(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        UsageError(format!("{}: {message}", self.place(span))).into()
    }

    fn place(&self, span: Range<usize>) -> String {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}, line {line}", self.path.display())
    }
}

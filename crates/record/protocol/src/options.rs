use difa_model::{ProfileType, ProfileTypes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::PathBuf;
use std::{fmt, str::FromStr};

/// What follows `-javaagent:difa-agent.jar=`: `key=value` pairs between commas. Values may be percent-encoded.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentOptions {
    pub store: Option<PathBuf>,
    pub profile: ProfileTypes,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
    /// The name of the test that is the whole process.
    pub test: Option<String>,
    pub log: Option<PathBuf>,
    pub log_only: bool,
    /// The collector's limit, in bytes.
    pub memory: Option<u64>,
    /// Internal: the address at which `run` listens. Without it, problems go to standard error.
    pub channel: Option<PathBuf>,
    /// Internal: the root of the Maven or Gradle build that is running.
    pub project: Option<PathBuf>,
    /// Internal: the JVM is never itself a test, even if no test begins in it.
    pub shared: bool,
    /// Internal: leave alone the tests that the store already has whole.
    pub resume: bool,
    /// Internal: ask `run` which tests to skip.
    pub choose: bool,
    /// Internal: analyse and save nothing, as for `--no-record` or to measure what the probes alone cost.
    pub discard: bool,
    /// Internal: the number of the process, started by a test, that the JVM runs under.
    pub process: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
#[error("agent option `{option}`: {problem}")]
pub struct BadOption {
    option: String,
    problem: String,
}

/// Leaves nothing that a shell, `JAVA_TOOL_OPTIONS` or the JVM's locale would split or alter, except `*` and `?`.
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'*').remove(b'?');

/// A batch file would take the `%3` of a drive's colon for its third argument.
const ENCODED_IN_PATHS: &AsciiSet = &ENCODED.remove(b':').remove(b'\\');

impl Default for AgentOptions {
    fn default() -> Self {
        Self {
            store: None,
            profile: ProfileTypes::FULL,
            includes: Vec::new(),
            excludes: Vec::new(),
            test: None,
            log: None,
            log_only: false,
            memory: None,
            channel: None,
            project: None,
            shared: false,
            resume: false,
            choose: false,
            discard: false,
            process: None,
        }
    }
}

/// Reads sizes such as `512m` and `2GiB`, in powers of 1,024 as the JVM does.
pub fn parse_memory(size: &str) -> Result<u64, String> {
    parse_size::Config::new().with_binary().parse_size(size).map_err(|_| format!("`{size}` is not a size such as 2g"))
}

impl AgentOptions {
    fn set(&mut self, key: &str, raw: &str) -> Result<(), String> {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let patterns = || raw.split(':').filter(|pattern| !pattern.is_empty()).map(decode);
        let value = decode(raw);
        let flag = || value.to_ascii_lowercase().parse::<bool>().map_err(|_| "say true or false".to_owned());
        match key.trim().to_ascii_lowercase().as_str() {
            "includes" => self.includes.extend(patterns()),
            "excludes" => self.excludes.extend(patterns()),
            _ if value.is_empty() => return Err("write it as key=value".into()),
            "store" => self.store = Some(value.into()),
            "profile" => self.profile = value.parse().map_err(|error| format!("{error}"))?,
            "test" => self.test = Some(value),
            "log" => self.log = Some(value.into()),
            "logonly" => self.log_only = flag()?,
            "memory" => self.memory = Some(parse_memory(&value)?),
            "channel" => self.channel = Some(value.into()),
            "project" => self.project = Some(value.into()),
            "shared" => self.shared = flag()?,
            "resume" => self.resume = flag()?,
            "choose" => self.choose = flag()?,
            "discard" => self.discard = flag()?,
            "process" => self.process = Some(value.parse().map_err(|error| format!("{error}"))?),
            _ => return Err("the options are store, profile, includes, excludes, test, log, logonly and memory".into()),
        }
        if self.profile.contains(ProfileType::Imported) {
            return Err("`imported` profiles come from `difa-profile import`, and cannot be collected".into());
        }
        Ok(())
    }
}

impl FromStr for AgentOptions {
    type Err = BadOption;

    fn from_str(text: &str) -> Result<Self, BadOption> {
        let mut options = Self::default();
        for option in text.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            options.set(key, value).map_err(|problem| BadOption { option: option.to_owned(), problem })?;
        }
        if options.log_only && options.log.is_none() {
            return Err(BadOption { option: "logonly".into(), problem: "it needs log=DIR".into() });
        }
        Ok(options)
    }
}

impl fmt::Display for AgentOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let encode = |text: &str| utf8_percent_encode(text, ENCODED).to_string();
        let path = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| utf8_percent_encode(&path.to_string_lossy(), ENCODED_IN_PATHS).to_string())
        };
        let patterns = |list: &[String]| {
            (!list.is_empty()).then(|| list.iter().map(|pattern| encode(pattern)).collect::<Vec<_>>().join(":"))
        };
        let flag = |is_set: bool| is_set.then(|| "true".to_owned());
        let pairs = [
            ("store", path(&self.store)),
            ("profile", Some(self.profile.to_string().replace(',', ":"))),
            ("includes", patterns(&self.includes)),
            ("excludes", patterns(&self.excludes)),
            ("test", self.test.as_deref().map(encode)),
            ("log", path(&self.log)),
            ("logonly", flag(self.log_only)),
            ("memory", self.memory.map(|bytes| bytes.to_string())),
            ("channel", path(&self.channel)),
            ("project", path(&self.project)),
            ("shared", flag(self.shared)),
            ("resume", flag(self.resume)),
            ("choose", flag(self.choose)),
            ("discard", flag(self.discard)),
            ("process", self.process.map(|number| number.to_string())),
        ];
        let given: Vec<_> = pairs.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value?))).collect();
        formatter.write_str(&given.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_survives_printing() {
        let options = AgentOptions {
            store: Some("/a b/ü,=%20".into()),
            log: Some(r"C:\My logs".into()),
            includes: vec!["a.B$C".into(), "org.*".into()],
            test: Some("x: \"y\"".into()),
            memory: Some(5),
            ..AgentOptions::default()
        };
        assert_eq!(options.to_string().parse::<AgentOptions>().unwrap(), options);
    }

    #[test]
    fn a_mistake_is_named() {
        let message = |text: &str| text.parse::<AgentOptions>().unwrap_err().to_string();
        assert!(message("stor=x").contains("`stor=x`"));
        assert!(message("profile=all").contains("`basic`"));
        assert!(message("memory=lots").contains("`lots`"));
    }
}

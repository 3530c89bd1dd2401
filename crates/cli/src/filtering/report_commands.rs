//! The command lines that a report shows.

use super::SelectOptions;
use crate::options::StoreOption;
use difa_model::shell_word;
use difa_report::Commands;

/// All other options of `report` take one value.
const FLAGS: [&str; 3] = ["--exact", "--keep-failures", "--ignore-outcomes"];
const SAMPLING: [&str; 2] = ["--profile", "--seed"];
const DISTANCES: [&str; 2] = ["--metric", "--linkage"];
const SIGNATURES: [&str; 3] = ["--weights", "--min-equivalence", "--max-divergence"];

pub fn report_commands(options: &SelectOptions, store: &StoreOption) -> Commands {
    // The reader's shell need not have the variable.
    let is_named = store.named().is_some() || std::env::var_os("DIFA_STORE").is_some_and(|path| !path.is_empty());
    let not_for_select =
        [&["--output", "--source", "--assertions", "--defects", "--store"], &options.unused()[..]].concat();
    let only = |names: &[&str]| own_options(|name| names.contains(&name));
    Commands {
        store: if is_named {
            format!(" --store {}", shell_word(&store.path().to_string_lossy()))
        } else {
            String::new()
        },
        technique: options.technique_name(),
        selecting: own_options(|name| !not_for_select.contains(&name)),
        sampling: only(&SAMPLING),
        distances: only(&DISTANCES),
        signatures: only(&SIGNATURES),
        defects: only(&["--defects"]),
        sources: only(&["--source"]),
        assertions: only(&["--assertions"]),
    }
}

/// Some of the options that this process was given, for a shell, with a space before each word.
fn own_options(is_wanted: impl Fn(&str) -> bool) -> String {
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut wanted = Vec::new();
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default();
        let is_option = name.starts_with("--");
        let value = (is_option && name == word && !FLAGS.contains(&name)).then(|| words.next()).flatten();
        if is_option && is_wanted(name) {
            wanted.extend([word].into_iter().chain(value));
        }
    }
    wanted.iter().map(|word| format!(" {}", shell_word(word))).collect()
}

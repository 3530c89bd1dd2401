//! An argument file for JUnit's console launcher.

use super::SelectionFile;
use anyhow::{Result, bail};
use difa_model::TestHeader;
use std::collections::HashSet;

pub fn arguments_file(known: &[&TestHeader], needed: &[&TestHeader]) -> Result<SelectionFile> {
    let (mut arguments, mut selectors) = (Vec::new(), HashSet::new());
    for test in needed {
        let Some(selector) = selector_of(test) else {
            bail!(
                "JUnit did not run `{}`, and cannot select it: drop it with `difa-profile forget`",
                test.name.escape_debug()
            );
        };
        if selectors.insert(selector.clone()) {
            arguments.push(selector);
        }
    }
    let is_selected = |selector: Option<String>| selector.is_some_and(|selector| selectors.contains(&selector));
    let runs = |test: &&&TestHeader| is_selected(selector_of(test)) || is_selected(selector_of_class(test));
    let running = known.iter().filter(runs).count();
    if arguments.is_empty() {
        // With no selector at all, the launcher fails or scans the class path.
        arguments.push("--select-package=no.test.was.selected".to_owned());
    }
    // Outside quotes, a space ends the argument and `#` starts a comment.
    let line = |argument: &String| {
        format!("\"{}\"\n", argument.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    Ok(SelectionFile { text: arguments.iter().map(line).collect(), running })
}

pub fn selector_of(test: &TestHeader) -> Option<String> {
    if test.identity.is_only_by_class {
        return selector_of_class(test);
    }
    let parameters = test.identity.parameters.as_deref().map(|types| format!("({types})")).unwrap_or_default();
    let by_method =
        || test.identity.class_and_method().map(|(class, name)| format!("--select-method={class}#{name}{parameters}"));
    test.identity
        .unique_id
        .as_deref()
        .map(|id| format!("--select=uid:{id}"))
        .or_else(by_method)
        .or_else(|| selector_of_class(test))
}

fn selector_of_class(test: &TestHeader) -> Option<String> {
    test.identity.class().map(|class| format!("--select-class={class}"))
}

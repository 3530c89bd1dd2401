//! The names that PIT gives to tests: a class, a dot and what the framework calls the test (`Description` in PIT).

use percent_encoding::percent_decode_str;

#[derive(Default)]
pub struct Id {
    pub class: String,
    /// Empty where PIT ran a whole class as one test.
    pub method: String,
    /// Types, with commas between them.
    pub parameters: String,
    /// The JUnit Platform's, such as `[2][1]`.
    pub invocations: String,
    /// What JUnit 4 adds to the method's name, such as `[0]` or `[x=3]`. It is free text, and need not hold the row.
    pub label: String,
    /// The JUnit Platform's, without the suites that it ran in.
    pub unique_id: Option<String>,
}

/// PIT joins ids with `|`, which the name of a JUnit 4 parameter set may hold too.
pub fn split(list: &str) -> Vec<&str> {
    let is_whole = |id: &str| match id.contains("[engine:") {
        true => id.ends_with(']'),
        false => !id.contains('[') || junit4_parts(id).is_some_and(|(class, _)| id.starts_with(class)),
    };
    let (mut ids, mut start) = (Vec::new(), 0);
    for end in list.match_indices('|').map(|(at, _)| at).chain([list.len()]) {
        if end == list.len() || is_whole(&list[start..end]) {
            ids.push(&list[start..end]);
            start = end + 1;
        }
    }
    ids.retain(|id| !id.is_empty());
    ids
}

pub fn parse(id: &str) -> Id {
    if let Some(start) = id.rfind("[engine:") {
        return Id { unique_id: Some(id[start..].to_owned()), ..platform_id(&id[start..]) };
    }
    match junit4_parts(id) {
        Some((class, name)) => {
            junit4_id(class, name.strip_prefix(class).and_then(|name| name.strip_prefix('.')).unwrap_or(name))
        }
        None => Id { class: id.to_owned(), ..Id::default() },
    }
}

/// The class and the rest of `method[0](pkg.Class)`.
fn junit4_parts(description: &str) -> Option<(&str, &str)> {
    let (name, class) = description.strip_suffix(')')?.rsplit_once('(')?;
    (!class.is_empty()).then_some((class, name))
}

fn junit4_id(class: &str, member: &str) -> Id {
    let (method, label) = member.split_at(member.find(['[', '(']).unwrap_or(member.len()));
    Id { class: class.to_owned(), method: method.to_owned(), label: label.to_owned(), ..Id::default() }
}

/// Such as `[engine:junit-jupiter]/[class:p.C]/[method:m(int, long)]`.
fn platform_id(unique_id: &str) -> Id {
    let mut id = Id::default();
    for (kind, value) in unique_id.trim_end_matches(']').split("]/[").filter_map(|segment| segment.split_once(':')) {
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match kind {
            "class" | "class-template" | "runner" => id.class = value,
            "nested-class" | "nested-class-template" => id.class = format!("{}${value}", id.class),
            "method" | "test-template" | "test-factory" => {
                let (method, parameters) = value.split_once('(').unwrap_or((&value, ""));
                id.method = method.to_owned();
                id.parameters = parameters.trim_end_matches(')').replace(' ', "");
            }
            "test" => match junit4_parts(&value).filter(|_| !value.starts_with('[')) {
                Some((class, member)) => return junit4_id(class, member),
                None => continue,
            },
            _ => id.invocations.extend(value.strip_prefix('#').map(|number| format!("[{number}]"))),
        }
    }
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ids are as PIT 1.19.1 wrote them, alone and with its JUnit 5 plugin 1.2.2.
    #[test]
    fn reads_the_ids_of_every_kind_of_test() {
        let jupiter = "p.New.[engine:junit-jupiter]/[class:p.New]";
        let vintage = "p.Old.[engine:junit-vintage]/[runner:p.Old]";
        let cases = [
            ("p.Old.adds(p.Old)".to_owned(), "p.Old#adds"),
            ("p.Old.adds[0](p.Old)".to_owned(), "p.Old#adds[0]"),
            ("p.Old.adds[1: a.b|(2)](p.Old)".to_owned(), "p.Old#adds[1: a.b|(2)]"),
            (format!("{vintage}/[test:adds(p.Old)]"), "p.Old#adds"),
            (format!("{vintage}/[test:%5B1%5D]/[test:adds%5B1%5D(p.Old)]"), "p.Old#adds[1]"),
            (
                format!("{vintage}/[test:%5B0%3A a.b|(1)%5D]/[test:adds%5B0%3A a.b|(1)%5D(p.Old)]"),
                "p.Old#adds[0: a.b|(1)]",
            ),
            (format!("{jupiter}/[method:adds()]"), "p.New#adds"),
            (format!("{jupiter}/[nested-class:Inner]/[method:deep()]"), "p.New$Inner#deep"),
            (
                format!("{jupiter}/[test-template:m(%5BI, java.lang.String)]/[test-template-invocation:#2]"),
                "p.New#m[I,java.lang.String[2]",
            ),
            (format!("{jupiter}/[test-factory:made()]/[dynamic-test:#1]"), "p.New#made[1]"),
            (format!("{jupiter}/[test-factory:made()]/[dynamic-container:#2]/[dynamic-test:#1]"), "p.New#made[2][1]"),
        ];
        let list = cases.each_ref().map(|(id, _)| id.as_str()).join("|");
        let parts = |id: Id| [id.class, "#".into(), id.method, id.parameters, id.label, id.invocations].concat();
        let found: Vec<_> = split(&list).into_iter().map(parse).map(parts).collect();
        assert_eq!(found, cases.map(|(_, name)| name));
        assert!(split("").is_empty());
    }
}

//! The first few of many names, on standard error.

use difa_model::one_line;

pub const LISTED: usize = 5;

pub fn print_list<'a>(title: &str, entries: impl Iterator<Item = (&'a String, &'a str)>) {
    print_lines(title, entries.map(|(name, detail)| format!("{}: {}", one_line(name), one_line(detail))).collect());
}

pub fn print_names<'a>(title: &str, names: impl Iterator<Item = &'a String>) {
    print_lines(title, names.map(|name| one_line(name)).collect());
}

fn print_lines(title: &str, entries: Vec<String>) {
    if !entries.is_empty() {
        eprintln!("{title} ({}):", entries.len());
    }
    entries.iter().take(LISTED).for_each(|entry| eprintln!("  {entry}"));
    if entries.len() > LISTED {
        eprintln!("  and {} more", entries.len() - LISTED);
    }
}

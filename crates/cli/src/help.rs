//! Lists the commands by what a person wants to do.

use clap::Command;
use std::fmt::Write;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Every day", &["run", "select", "locate", "report"]),
    ("Choose tests in other ways", &["affected", "clusters", "pursue", "evaluate"]),
    ("See what tests check, and why a value came about", &["unchecked", "slice", "flows"]),
    ("Look at profiles", &["list", "show", "compare", "stats"]),
    ("Move and drop profiles", &["merge", "import", "export", "forget"]),
    ("Record in other ways", &["mark", "agent", "instrument", "replay"]),
    ("Other", &["completions", "help"]),
];

pub fn with_grouped_commands(program: Command) -> Command {
    let heading = *program.get_styles().get_header();
    let literal = *program.get_styles().get_literal();
    let mut list = String::new();
    for (title, names) in GROUPS {
        _ = writeln!(list, "{heading}{title}:{heading:#}");
        for name in names {
            // The parser adds `help` only later.
            let about = program.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
            let about = about.as_deref().unwrap_or("Print this, or a command's options and examples");
            _ = writeln!(list, "  {literal}{name:<12}{literal:#} {about}");
        }
        list.push('\n');
    }
    program.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{heading}Options:{heading:#}\n{{options}}"
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let mut program = crate::Arguments::command();
        program.build();
        let mut commands = Vec::from_iter(program.get_subcommands().map(clap::Command::get_name));
        let mut grouped = super::GROUPS.map(|group| group.1).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}

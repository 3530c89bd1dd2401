//! Takes a `java` command apart, so that `--reuse-jvm` can put its harness in the place of the main class.

use crate::each::items::PLACEHOLDER;

/// The launcher's options whose value is the next word.
const TAKE_A_VALUE: [&str; 14] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

#[derive(Debug, PartialEq)]
pub struct JavaCommand {
    pub(crate) launcher: String,
    pub(crate) options: Vec<String>,
    /// `class` or `jar`, then its name.
    pub(crate) main: [String; 2],
    pub(crate) arguments: Vec<String>,
}

impl JavaCommand {
    /// The error says why the JVM of this command cannot be reused.
    pub fn parse(command: &[String]) -> Result<Self, String> {
        let (launcher, words) = command.split_first().ok_or("there is no command")?;
        if !difa_project::names_program(launcher, "java") {
            return Err(format!("the command must be `java` itself, not `{launcher}`"));
        }
        let (options, rest) = words.split_at(count_options(words)?);
        let mut options = options.to_vec();
        let (first, mut arguments) = rest.split_first().ok_or("the command names no main class")?;
        let main = if let Some(module) = first.strip_prefix("--module=") {
            module_main(module, &mut options)?
        } else if first == "-m" || first == "--module" {
            let module;
            (module, arguments) = arguments.split_first().ok_or("the command names no module")?;
            module_main(module, &mut options)?
        } else if options.iter().any(|option| option == "-jar") {
            options.retain(|option| option != "-jar");
            options.extend(["-cp".to_owned(), first.clone()]);
            ["jar".to_owned(), first.clone()]
        } else if first.ends_with(".java") || options.iter().any(|option| option.starts_with("--source")) {
            return Err(format!("`{first}` is a source file: compile it, and name its class"));
        } else {
            ["class".to_owned(), first.replace('/', ".")]
        };
        if let Some(word) = options.iter().chain(&main).find(|word| word.contains(PLACEHOLDER)) {
            return Err(format!("`{word}` would differ for each item, and only the arguments of `main` can"));
        }
        Ok(Self { launcher: launcher.clone(), options, main, arguments: arguments.to_vec() })
    }
}

/// How many words come before the main class, the jar or `--module`.
fn count_options(words: &[String]) -> Result<usize, String> {
    let mut count = 0;
    while let Some(word) = words.get(count) {
        if let Some(file) = word.strip_prefix('@') {
            require_only_options(file)?;
        } else if !word.starts_with('-') || word == "-m" || word == "--module" || word.starts_with("--module=") {
            break;
        }
        count += if TAKE_A_VALUE.contains(&word.as_str()) { 2 } else { 1 };
    }
    Ok(count.min(words.len()))
}

/// The launcher reads the file itself. Its syntax is near enough to a shell's to tell options from a main class.
fn require_only_options(file: &str) -> Result<(), String> {
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read @{file}: {error}"))?;
    let words = shlex::split(&String::from_utf8_lossy(&bytes)).unwrap_or_default();
    if words.iter().any(|word| word.starts_with('@') || word == "-jar") || count_options(&words)? < words.len() {
        return Err(format!("@{file} may hold only the JVM's options: put the main class on the command line"));
    }
    Ok(())
}

fn module_main(module_and_class: &str, options: &mut Vec<String>) -> Result<[String; 2], String> {
    let names =
        module_and_class.split_once('/').and_then(|(module, class)| Some((module, class, class.rsplit_once('.')?.0)));
    let (module, class, package) =
        names.ok_or_else(|| format!("name the main class too: -m {module_and_class}/CLASS"))?;
    options.extend([format!("--add-modules={module}"), format!("--add-opens={module}/{package}=ALL-UNNAMED")]);
    Ok(["class".to_owned(), class.to_owned()])
}

#[cfg(test)]
mod tests {
    use super::JavaCommand;

    fn parsed(line: &str) -> String {
        match JavaCommand::parse(&shlex::split(line).unwrap()) {
            Ok(java) => format!("{} | {} | {}", java.options.join(" "), java.main.join(" "), java.arguments.join(" ")),
            Err(refusal) => refusal,
        }
    }

    #[test]
    fn finds_the_main_class() {
        assert_eq!(parsed("/jdk/bin/java -cp lib -Xmx1g a.Main -cp {}"), "-cp lib -Xmx1g | class a.Main | -cp {}");
        assert_eq!(parsed("java -jar -ea app.jar {}"), "-ea -cp app.jar | jar app.jar | {}");
        assert_eq!(
            parsed("java -p mods -m m/a.Main {}"),
            "-p mods --add-modules=m --add-opens=m/a=ALL-UNNAMED | class a.Main | {}"
        );
    }

    #[test]
    fn a_refusal_names_the_word_at_fault() {
        assert!(parsed("sh run.sh {}").contains("`sh`"));
        assert!(parsed("java -Dinput={} Main").contains("`-Dinput={}`"));
        assert!(parsed("java Main.java {}").contains("source file"));
        assert!(parsed("java -m app {}").contains("app/CLASS"));
        assert!(parsed("java -cp").contains("no main class"));
    }

    #[test]
    fn an_argument_file_may_hold_only_options() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let line = format!("java @{} Main {{}}", file.path().display());
        std::fs::write(&file, "# it's a comment\n-cp \"a b\"\n-ea").unwrap();
        assert!(parsed(&line).ends_with("| class Main | {}"));
        std::fs::write(&file, "-cp a Other").unwrap();
        assert!(parsed(&line).contains("only the JVM's options"));
    }
}

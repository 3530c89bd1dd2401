//! The command lines that the page prints. Each runs as it stands, in the folder where the report was made.

/// The report's own options by their use, for a shell. Each is empty or starts with a space.
pub struct Commands {
    pub store: String,
    /// All that make the selection.
    pub selecting: String,
    /// The types and the seed, which every technique takes.
    pub sampling: String,
    pub distances: String,
    pub signatures: String,
    pub defects: String,
    pub sources: String,
    pub assertions: String,
    /// What `--by` comes to.
    pub technique: String,
}

impl Commands {
    /// A command's name and options, as a line that works on the report's store.
    pub(crate) fn line(&self, command: &str, options: &str) -> String {
        format!("difa-profile {command}{}{options}", self.store)
    }

    /// Makes the same selection.
    pub(crate) fn select(&self) -> String {
        self.line("select", &self.selecting)
    }

    /// Measures the techniques on the same defects.
    pub(crate) fn evaluate(&self) -> String {
        let Self { defects, sampling, distances, signatures, .. } = self;
        self.line("evaluate", &format!("{defects}{sampling}{distances}{signatures}"))
    }

    /// A command that a message for the terminal names, given what follows the program's name.
    pub(crate) fn mentioned(&self, command: &str) -> String {
        match command {
            "list" => self.line(command, ""),
            "locate" => self.line(command, &self.sources),
            "unchecked" => self.line(command, &format!("{}{}", self.sources, self.assertions)),
            // Any other needs more from the reader, such as the tests' own command, so it is not shown as a line to run.
            _ => command.to_owned(),
        }
    }
}

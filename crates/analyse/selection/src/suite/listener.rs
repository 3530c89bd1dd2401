/// Hears what the user should know while the work goes on.
pub trait Listener: Sync {
    fn say(&self, line: &str);

    /// `done` of the `total` steps of some long work are finished. The last call has `done == total`.
    fn progress(&self, work: &str, done: u64, total: u64);

    /// The result may not be what the user meant.
    fn warn(&self, message: &str) {
        self.say(&format!("warning: {message}"));
    }

    /// The result is sound, but has a limit.
    fn note(&self, message: &str) {
        self.say(&format!("note: {message}"));
    }
}

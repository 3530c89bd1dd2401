//! What decides, for the JVMs under a command, which of their tests run.

use difa_protocol::{Answer, ChoiceNotice, ChoiceQuestion};

/// JVMs are known by the numbers of their connections. All tests run in one that has not been introduced.
pub trait Chooser: Send {
    fn hear(&mut self, jvm: usize, notice: ChoiceNotice);

    fn answer(&mut self, jvm: usize, question: ChoiceQuestion) -> Answer;

    /// Also for a test that its framework did not ask about.
    fn test_began(&mut self, jvm: usize, name: &str);

    fn test_ended(&mut self, jvm: usize, name: &str);

    /// Before that JVM asks about another test.
    fn test_failed(&mut self, jvm: usize);

    /// The JVM waits for this, after its shutdown hooks.
    fn jvm_exits(&mut self, jvm: usize);

    fn jvm_ended(&mut self, jvm: usize);
}

//! Why a test is due.

use crate::world::body::name_of;

#[derive(Clone, Debug)]
pub struct Reason {
    /// The change, in a few words that are the same for all the tests that it selects.
    pub cause: String,
    pub text: String,
}

impl Reason {
    pub fn new(cause: impl Into<String>, text: impl Into<String>) -> Self {
        Self { cause: cause.into(), text: text.into() }
    }

    /// For what is its own explanation.
    pub fn plain(text: impl Into<String> + Clone) -> Self {
        Self::new(text.clone(), text)
    }

    pub fn ran_changed(class: &str, signature: &str) -> Self {
        Self::new(format!("{class}.{}", name_of(signature)), format!("ran {class}.{signature}, which has changed"))
    }

    /// For changed code that may set a default of a library or the JDK.
    pub fn of_setter(method: &str, setter: &str) -> Self {
        Self::new(
            format!("{method}, with {setter}"),
            format!("may depend on {setter}, whose use in {method} has changed"),
        )
    }

    /// The same cause, with words before the text.
    pub fn after(&self, words: &str) -> Self {
        Self::new(&self.cause, format!("{words} {}", self.text))
    }
}

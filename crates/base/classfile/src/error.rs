#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Error {
    #[error("malformed class file at byte {offset}: {problem}")]
    Malformed { offset: usize, problem: &'static str },
    #[error("malformed class file: {0}")]
    Invalid(&'static str),
    #[error("{0}")]
    TooLarge(&'static str),
    #[error("{0}")]
    Unsupported(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

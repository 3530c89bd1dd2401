use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no store at {0}: record tests with `difa-profile run`, or name a store with --store")]
    Missing(PathBuf),
    #[error("{0} holds other files and is not a store: name a new or empty folder")]
    NotAStore(PathBuf),
    #[error("{path} has format {version}, which is newer than this program reads: upgrade difa-profile")]
    Newer { path: PathBuf, version: u32 },
    #[error("{0} is damaged: it should hold the one line `difa-profile store 2`")]
    DamagedMarker(PathBuf),
    #[error("{path} is damaged ({reason}): run `difa-profile forget --damaged`, and record again with `run --resume`")]
    Damaged { path: PathBuf, reason: String },
    #[error("test `{name}` is damaged ({reason}): record it again, or drop it with `difa-profile forget`")]
    DamagedTest { name: String, reason: String },
    #[error("the store has no test named `{0}`: see `difa-profile list`")]
    NoSuchTest(String),
    #[error("cannot merge {first} with {second}: {difference}")]
    Unmergeable { first: PathBuf, second: PathBuf, difference: String },
    #[error("test `{0}` was recorded again while this command read the store: repeat it once that run has ended")]
    Replaced(String),
    #[error("cannot use {path}: {error}")]
    Io { path: PathBuf, error: std::io::Error },
}

pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T> InFile<T> for std::io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| StoreError::Io { path: path.to_owned(), error })
    }
}

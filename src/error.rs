//! The one family of errors that every layer reports.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything in Howdah that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why Howdah could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something that the user gave is wrong, and the user can mend it.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A file could not be written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// An event that really happened failed or panicked, or the engine could not run.
    #[error("the simulation failed: {0}")]
    Simulation(String),
    /// A check was made, and what it compared did not match.
    #[error("the replay does not match what it is checked against")]
    Mismatch,
    /// A study could not do all its runs, or the batch system refused them.
    #[error("{0}")]
    Study(String),
    /// The run was asked to stop before its end.
    #[error("interrupted before the end of the run")]
    Interrupted,
}

/// Names the file in an error from using it.
pub(crate) fn io_error(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Io { path: path.to_owned(), source }
}

/// Bad input: where it is, what is wrong, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct InputError {
    place: Option<String>,
    cause: String,
    remedy: Option<String>,
}

impl InputError {
    /// An error with a cause and, so far, no place or remedy.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { place: None, cause: shortened(cause.to_string()), remedy: None }
    }

    /// Names the place, such as a flag or a key.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { place: Some(place.to_string()), ..self }
    }

    /// Names a file and a line in it, counted from 1.
    #[must_use]
    pub fn at_line(self, file: &Path, line: usize) -> Self {
        self.at(format_args!("{}:{line}", file.display()))
    }

    /// Says how to mend it.
    #[must_use]
    pub fn remedy(self, remedy: impl fmt::Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }
}

/// A cause may quote a value of any length, so a long one loses its middle.
fn shortened(cause: String) -> String {
    const KEPT: usize = 500;
    match (cause.char_indices().nth(KEPT), cause.char_indices().nth_back(KEPT)) {
        (Some((head, _)), Some((tail, _))) if head < tail => format!("{} ... {}", &cause[..head], &cause[tail..]),
        _ => cause,
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause)?;
        match &self.remedy {
            Some(remedy) => write!(f, "; {remedy}"),
            None => Ok(()),
        }
    }
}

//! The outcomes of runs, a file for each, named by the hash of what decides it.
//!
//! A file appears whole or not at all and is never changed, so any number of processes can share the folder.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::error::{InputError, io_error};
use crate::io::output::OutputFile;
use crate::report::Summary;
use crate::scenario::ContentHash;
use crate::{Error, Result};

const FORMAT: u32 = 1;
const RUNS: &str = "runs";

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    error: Option<String>,
    summary: Option<Summary>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Debug)]
pub(crate) struct Store {
    folder: PathBuf,
}

/// The sole right to simulate one run. The system takes it back from a process that dies.
pub(super) struct Claim {
    path: PathBuf,
    _file: File,
}

impl Store {
    /// The store of the study whose results go to `folder`.
    pub(crate) fn under(folder: &Path) -> Self {
        Self { folder: folder.join(RUNS) }
    }

    fn path(&self, key: ContentHash, extension: &str) -> PathBuf {
        self.folder.join(format!("{key}.{extension}"))
    }

    /// The folder for a run's checkpoints.
    pub(super) fn scratch(&self, key: ContentHash) -> PathBuf {
        self.path(key, "partial")
    }

    /// The result folder of a run that records.
    pub(super) fn recorded(&self, key: ContentHash) -> PathBuf {
        self.folder.join(key.to_string())
    }

    /// The same, from the study's folder.
    pub(crate) fn recorded_in(key: ContentHash) -> String {
        format!("{RUNS}/{key}")
    }

    /// Whether the run has a file, which is quicker to find out than what is in it.
    pub(crate) fn has(&self, key: ContentHash) -> bool {
        self.path(key, "json").exists()
    }

    /// A damaged file counts as missing, and so its run is done again.
    pub(crate) fn get(&self, key: ContentHash) -> Result<Option<Outcome>> {
        let path = self.path(key, "json");
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(io_error(&path))?,
        };
        match serde_json::from_slice(&bytes) {
            Ok(Stored { format: FORMAT, error, summary }) => Ok(summary.map(Ok).or(error.map(Err))),
            _ => match serde_json::from_slice(&bytes) {
                Ok(Version { format }) if format > FORMAT => {
                    let cause = format!("this is run format {format}, and this release reads up to format {FORMAT}");
                    Err(InputError::new(cause).at(path.display()).remedy("use a newer Howdah").into())
                }
                _ => Ok(None),
            },
        }
    }

    pub(super) fn put(&self, key: ContentHash, outcome: &Outcome) -> Result<()> {
        let path = self.path(key, "json");
        let stored = Stored { format: FORMAT, error: outcome.clone().err(), summary: outcome.clone().ok() };
        let text = serde_json::to_string(&stored).expect("an outcome holds numbers and text") + "\n";
        OutputFile::create(&path, true)?.finish_with(&text)?;
        // A run that failed leaves its checkpoints. If they stay, they only take room.
        let _ = fs::remove_dir_all(self.scratch(key));
        Ok(())
    }

    /// Makes a run missing again.
    pub(crate) fn forget(&self, key: ContentHash) -> Result<()> {
        let path = self.path(key, "json");
        fs::remove_file(&path)
            .or_else(|it| if it.kind() == ErrorKind::NotFound { Ok(()) } else { Err(io_error(&path)(it)) })
    }

    /// The error for an outcome that was stored and is gone.
    pub(super) fn lost(&self, key: ContentHash) -> Error {
        io_error(&self.path(key, "json"))(ErrorKind::NotFound.into())
    }

    /// Nothing if another process has the run. Where the file system has no locks, both simulate it.
    pub(super) fn claim(&self, key: ContentHash) -> Result<Option<Claim>> {
        let path = self.path(key, "lock");
        let file = fs::create_dir_all(&self.folder).and_then(|()| File::create(&path)).map_err(io_error(&path))?;
        Ok(match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            Ok(()) | Err(TryLockError::Error(_)) => Some(Claim { path, _file: file }),
        })
    }
}

impl Claim {
    /// Call it once the outcome is stored. Whoever still gets hold of the removed file then finds that outcome.
    pub(super) fn release(self) {
        let _ = fs::remove_file(&self.path);
    }
}

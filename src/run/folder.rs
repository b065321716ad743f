//! The result folder: what may be replaced in it, and how a finished run appears there.
//!
//! A run writes into a hidden folder inside it. Only a finished run removes the old results and moves its own into
//! place; one that stops leaves the hidden folder beside its checkpoints. A file counts as Howdah's by its name and
//! its opening text together, since users have files called `flows.csv` and `scenario.toml` too.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checkpoint::store::Store;
use crate::Result;
use crate::error::{InputError, io_error};
use crate::io::inputs;
use crate::io::output::{self, remove, remove_folder};
use crate::report::summary::Summary;
use crate::results::{
    CAUSES, EXECUTORS, FLOWS, INPUTS_NOTE, JOBS, LINKS, PAGE, PORTS, QUEUE_USE, RACK_USE, ResultFile, SCENARIO, SERIES,
    STAGES, SUMMARY, TASKS, TRACE,
};
use crate::simulation::Recording;

const STAGING: &str = ".howdah-partial";
/// The summary is the first to go and the last to come, so it never stands beside another run's files.
const ALL: [ResultFile; 15] = [
    SUMMARY, PAGE, SCENARIO, JOBS, CAUSES, SERIES, QUEUE_USE, RACK_USE, TASKS, FLOWS, LINKS, PORTS, STAGES, EXECUTORS,
    TRACE,
];

/// A folder that one run has claimed for its results.
#[derive(Debug)]
pub struct ResultFolder {
    path: PathBuf,
    /// The folder for this run's checkpoints and staged files: `path`, unless another build's are there.
    work: PathBuf,
    recording: Recording,
    /// Whether the folder was made for this run, and so goes again if the run does not finish.
    created: bool,
    /// Whether the checkpoints and staged files stay when this is dropped.
    keeps: bool,
    lock: Option<File>,
}

impl ResultFolder {
    /// Claims the folder at `path`, making it if need be, for a run of the scenario `resolved_toml`.
    ///
    /// Earlier results, and a stopped run, are refused unless `force` is set. Even then it is an error if the run
    /// would replace a file that Howdah did not write, or would change or remove one of `inputs`, which the run reads.
    pub fn claim(
        path: &Path,
        resolved_toml: &str,
        recording: Recording,
        inputs: &[PathBuf],
        force: bool,
    ) -> Result<Self> {
        let created = !path.exists();
        fs::create_dir_all(path).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => {
                InputError::new("a file is in the way of the result folder").at(path.display()).remedy(ELSEWHERE).into()
            }
            _ => io_error(path)(error),
        })?;
        let mut folder = Self::lock(path)?;
        (folder.recording, folder.created) = (recording, created);
        folder.check_inputs(inputs, resolved_toml)?;
        folder.check_contents(force)?;

        // With the lock held, only a run that was stopped or killed can have left these.
        remove_folder(&folder.staging())?;
        Store::new(path).clear()?;
        folder.keeps = false;
        fs::create_dir(folder.staging()).map_err(io_error(path))?;
        folder.stage_scenario(resolved_toml, "")?;
        Ok(folder)
    }

    /// Keeps other runs out of a folder that exists, and changes nothing in it.
    pub(super) fn lock(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            work: path.to_owned(),
            recording: Recording::default(),
            created: false,
            keeps: true,
            lock: lock(path)?,
        })
    }

    /// Claims a locked folder for the rest of the run that stopped there, which goes on in `store`.
    pub(super) fn take_over(mut self, resolved_toml: &str, recording: Recording, store: &Store) -> Result<Self> {
        (self.recording, self.work) = (recording, store.folder().to_owned());
        self.check_inputs(&[], resolved_toml)?;
        self.check_contents(true)?;
        fs::create_dir_all(self.staging()).map_err(io_error(&self.path))?;
        remove(&self.staged(SUMMARY))?;
        Ok(self)
    }

    pub(super) fn stage_scenario(&self, resolved_toml: &str, inputs_note: &str) -> Result<()> {
        self.stage(SCENARIO, &format!("{}{resolved_toml}{inputs_note}", SCENARIO.opening))
    }

    /// The summary of the run that finished in a locked folder with no checkpoints, if one did.
    pub(super) fn finished(mut self) -> Result<Option<Summary>> {
        inputs::take_as_own(&self.staged(SUMMARY));
        if Summary::read(&self.staged(SUMMARY)).is_ok() {
            self.move_into_place()?;
        }
        self.holds(SUMMARY).then(|| Summary::read(&self.path.join(SUMMARY.name))).transpose()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn recording(&self) -> Recording {
        self.recording
    }

    /// Says whether a run that does not finish leaves its checkpoints and rows, to be resumed.
    pub(super) fn keep_if_unfinished(&mut self, keeps: bool) {
        self.keeps = keeps;
    }

    /// Whether this run writes the file, or for `PORTS` and `TRACE` would if it had packets to show.
    pub(super) fn will_hold(&self, file: ResultFile) -> bool {
        let Recording { tasks, flows, links, stages } = self.recording;
        let optional =
            [(TASKS, tasks), (FLOWS, flows), (LINKS, links), (PORTS, links), (STAGES, stages), (EXECUTORS, stages)];
        !optional.contains(&(file, false))
    }

    /// Where the files are while the run lasts.
    pub(super) fn staging(&self) -> PathBuf {
        self.work.join(STAGING)
    }

    /// Where the file is while the run lasts.
    pub(super) fn staged(&self, file: ResultFile) -> PathBuf {
        self.staging().join(file.name)
    }

    /// Lets the run read its staged files back, and still move or remove them.
    pub(super) fn own_staged_files(&self) {
        ALL.into_iter().for_each(|file| inputs::take_as_own(&self.staged(file)));
    }

    /// Replaces the old results with the staged files and the summary.
    pub(super) fn publish(mut self, summary: &Summary) -> Result<()> {
        inputs::check_outputs()?;
        if self.work != self.path {
            // The run has finished, so the rows of the build that began it are of no more use.
            let own = self.staging();
            self.work = self.path.clone();
            remove_folder(&self.staging())?;
            fs::rename(&own, self.staging()).map_err(io_error(&own))?;
        }
        self.stage(SUMMARY, &summary.to_json())?;
        for file in ALL.into_iter().filter(|&file| self.holds(file)) {
            // A rename replaces the others in one step, so a scenario that is also the input is never missing.
            if file == SUMMARY || !self.staged(file).exists() {
                remove(&self.path.join(file.name))?;
            }
        }
        // From here on, the staged summary is what tells a resumed run that only the moves are left.
        Store::new(&self.path).clear()?;
        self.move_into_place()
    }

    fn move_into_place(&mut self) -> Result<()> {
        for file in ALL.into_iter().rev().filter(|&file| self.staged(file).exists()) {
            let path = self.path.join(file.name);
            fs::rename(self.staged(file), &path).map_err(io_error(&path))?;
        }
        self.keeps = false;
        Ok(())
    }

    pub(super) fn stage(&self, file: ResultFile, text: &str) -> Result<()> {
        let path = self.staged(file);
        let write = |mut output: File| output.write_all(text.as_bytes()).and_then(|()| output.sync_all());
        File::create(&path).and_then(write).map_err(io_error(&path))
    }

    /// Whether the folder has this file, written by Howdah.
    fn holds(&self, file: ResultFile) -> bool {
        file.is_in(&self.path)
    }

    /// `named` are the inputs of a caller that does not [protect](inputs::protect) all that it reads.
    fn check_inputs(&self, named: &[PathBuf], resolved_toml: &str) -> Result<(), InputError> {
        let scenario = format!("{}{resolved_toml}", SCENARIO.opening);
        for file in ALL.into_iter().filter(|&file| self.will_hold(file) || self.holds(file)) {
            let path = self.path.join(file.name);
            if file == SCENARIO && is_written_again(&path, &scenario) {
                continue;
            }
            inputs::check_replaceable(&path)?;
            if named.iter().any(|input| inputs::is_same_file(input, &path)) {
                return Err(inputs::refusal(&path));
            }
        }
        Ok(())
    }

    fn check_contents(&self, force: bool) -> Result<(), InputError> {
        for file in ALL.into_iter().filter(|&file| self.will_hold(file) && !self.holds(file)) {
            let path = self.path.join(file.name);
            if path.symlink_metadata().is_ok() {
                let cause = "Howdah did not write this file, so not even --force replaces it";
                return Err(InputError::new(cause).at(path.display()).remedy(format_args!("move it, or {ELSEWHERE}")));
            }
        }
        if !force && Store::new(&self.path).has_state() {
            let remedy = format_args!("carry it on with --resume, add --force to drop it, or {ELSEWHERE}");
            return Err(InputError::new("the folder holds a stopped run").at(self.path.display()).remedy(remedy));
        }
        if !force && ALL.into_iter().any(|file| self.holds(file)) {
            let remedy = format_args!("add --force to replace them, or {ELSEWHERE}");
            return Err(InputError::new("the folder already holds results").at(self.path.display()).remedy(remedy));
        }
        Ok(())
    }
}

/// Whether the file holds `scenario` and nothing else but the checksum of its inputs, so that replacing it loses nothing.
fn is_written_again(path: &Path, scenario: &str) -> bool {
    let note = INPUTS_NOTE.len() + "01234567\n".len();
    let text = output::opening(path, scenario.len() + note + 1);
    let rest = text.strip_prefix(scenario.as_bytes());
    rest.is_some_and(|rest| rest.is_empty() || rest.len() == note && rest.starts_with(INPUTS_NOTE.as_bytes()))
}

const ELSEWHERE: &str = "give --out another folder";

impl Drop for ResultFolder {
    fn drop(&mut self) {
        if !self.keeps {
            // The next run removes what this cannot.
            let _ = Store::new(&self.path).clear();
            let _ = fs::remove_dir_all(self.path.join(STAGING));
        }
        if self.created {
            // This removes only an empty folder.
            let _ = fs::remove_dir(&self.path);
        }
        // Closing is not enough while a child that another thread is starting still shares the file.
        let _ = self.lock.as_ref().map(File::unlock);
    }
}

/// Keeps a second run out of the folder, where the file system has locks. Some cluster file systems do not.
fn lock(path: &Path) -> Result<Option<File>, InputError> {
    let Ok(folder) = File::open(path) else { return Ok(None) };
    match folder.try_lock() {
        Ok(()) => Ok(Some(folder)),
        Err(TryLockError::Error(_)) => Ok(None),
        Err(TryLockError::WouldBlock) => Err(InputError::new("another run, or a study, is writing to this folder")
            .at(path.display())
            .remedy(ELSEWHERE)),
    }
}

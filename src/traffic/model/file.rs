//! A model file that is being written or added to.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::{Entry, Model};
use crate::Result;
use crate::error::InputError;
use crate::io::output::OutputFile;
use crate::io::{inputs, text};

/// It is opened before a fit, so that a file that cannot be written is refused before the work is done.
#[derive(Debug)]
pub struct ModelFile {
    path: PathBuf,
    output: OutputFile,
    model: Model,
    text: String,
    replace: bool,
}

impl ModelFile {
    /// Starts a file or, to `add` to it, reads the one that is there. Without `replace`, nothing is written over.
    pub fn open(path: &Path, add: bool, replace: bool) -> Result<Self> {
        if add {
            inputs::take_as_own(path);
        }
        let output = OutputFile::create(path, add || replace)?;
        let (model, text) = match add && path.exists() {
            true => text::read(path).and_then(|text| Ok((Model::parse(&text, path)?, text)))?,
            false => (Model::default(), Model::default().to_string()),
        };
        if !model.mixes.is_empty() {
            let error = InputError::new("a derived model takes no fitted entries").at(path.display());
            return Err(error.remedy("name another file").into());
        }
        Ok(Self { path: path.to_owned(), output, model, text, replace })
    }

    /// Writes the file with these entries. Its comments stay, unless an entry is replaced.
    pub fn finish(mut self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        for entry in entries {
            let _ = write!(self.text, "\n{entry}");
            let cause = format!("has an entry for stage {} with {}", entry.stage, entry.conditions);
            if self.model.insert(entry) {
                if !self.replace {
                    let remedy = "say how these runs differ, as with --input, or replace it with --force";
                    return Err(InputError::new(cause).at(self.path.display()).remedy(remedy).into());
                }
                self.text = self.model.to_string();
            }
        }
        Model::parse(&self.text, &self.path)?;
        self.output.finish_with(&self.text)
    }
}

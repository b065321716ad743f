//! Files that appear whole or not at all, and replace nothing by accident.

pub(crate) mod cell;
pub(crate) mod words;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::InputError;
use crate::{Error, Result};

/// A file that is being written. It gets its name only when it is finished; dropped, it leaves nothing behind.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    replace: bool,
    file: BufWriter<NamedTempFile>,
}

impl OutputFile {
    /// Starts a file. One that exists is refused, unless it is to be replaced.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let refusal = |cause: &str, remedy: &str| Err(InputError::new(cause).at(path.display()).remedy(remedy).into());
        match path.metadata() {
            Ok(found) if !found.is_file() => return refusal("is not a plain file", "name a file to write"),
            Ok(_) if !replace => return refusal("exists already", "name another file, or replace it with --force"),
            _ => {}
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if !folder.is_dir() {
            return refusal("its folder does not exist", "make the folder first");
        }
        // The dot keeps a reader of the same folder away. Opening the file here gives it the usual permissions.
        let file = tempfile::Builder::new().prefix(".howdah-").make_in(folder, |path| std::fs::File::create_new(path));
        let file = file.map_err(|source| Error::Io { path: path.to_owned(), source })?;
        Ok(Self { path: path.to_owned(), replace, file: BufWriter::with_capacity(1 << 16, file) })
    }

    /// Names this file in an error from writing to it.
    pub fn error(&self, source: io::Error) -> Error {
        Error::Io { path: self.path.clone(), source }
    }

    /// Gives the file its name.
    pub fn finish(self) -> Result<()> {
        let persist = || -> io::Result<()> {
            let file = self.file.into_inner()?;
            file.as_file().sync_all()?;
            if self.replace { file.persist(&self.path) } else { file.persist_noclobber(&self.path) }?;
            Ok(())
        };
        persist().map_err(|source| Error::Io { path: self.path, source })
    }

    /// Writes `text` and finishes.
    pub fn finish_with(mut self, text: &str) -> Result<()> {
        self.write_all(text.as_bytes()).map_err(|source| self.error(source))?;
        self.finish()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

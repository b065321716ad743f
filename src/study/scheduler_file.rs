//! The queues of a study's best point, kept in its folder as `capacity-scheduler.xml` or `fair-scheduler.xml`.

use super::StudyFolder;
use crate::Result;
use crate::io::{inputs, output};
use crate::scenario::SchedulerFile;

/// Whether a study wrote the file of that name, and this one has not read it.
fn is_replaceable(folder: &StudyFolder, name: &str) -> bool {
    let (path, opening) = (folder.path().join(name), SchedulerFile::OPENING);
    output::opening(&path, opening.len()) == opening.as_bytes() && inputs::check_replaceable(&path).is_ok()
}

/// Leaves the file unwritten, with a note, if one of the user's has its name in the folder.
pub(super) fn yielding(file: SchedulerFile, folder: Option<&StudyFolder>) -> SchedulerFile {
    let is_taken = |folder: &StudyFolder| {
        folder.path().join(file.name).symlink_metadata().is_ok() && !is_replaceable(folder, file.name)
    };
    match folder.is_some_and(is_taken) {
        true => {
            let note = "It is not written, since the folder has yours of that name; give --out another folder.";
            SchedulerFile { text: None, notes: vec![note.into()], ..file }
        }
        false => file,
    }
}

/// Each of its notes, under its name.
pub(super) fn cautions(file: &SchedulerFile) -> impl Iterator<Item = String> {
    file.notes.iter().map(|note| format!("{}: {note}", file.name))
}

/// Writes the file, if there is one, and removes what an earlier study wrote in its place.
pub(super) fn keep(file: Option<&SchedulerFile>, folder: &StudyFolder) -> Result<()> {
    let file = file.and_then(|file| Some((file.name, file.text.clone()?)));
    folder.write(file.as_slice())?;
    let others = SchedulerFile::NAMES.into_iter().filter(|name| file.as_ref().is_none_or(|(own, _)| own != name));
    others.filter(|name| is_replaceable(folder, name)).try_for_each(|name| folder.remove(name))
}

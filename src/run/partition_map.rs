//! Saves a [`Partition`] as a small TOML file that people can edit, and reads it back.

use std::fs;
use std::ops::Range;
use std::path::Path;

use toml_edit::{Item, Value};

use crate::Result;
use crate::conf::gate;
use crate::error::{InputError, io_error};
use crate::io::output::OutputFile;
use crate::io::{inputs, text, toml_text};
use crate::simulation::{Partition, Simulation};
use crate::units::LpId;

/// The most parts in a map, and the most threads in a run.
pub(crate) const MAX_PARTS: usize = 1024;
const FORMAT: i64 = 1;
const OPENING: &str = "# A Howdah partition map";
const KEYS: [&str; 3] = ["format", "parts", "assignment"];
const REMAKE: &str = "make one for this scenario with `howdah partition`";

/// Refuses a file that [`write`] would not replace.
pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    inputs::check_replaceable(path)?;
    let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    // The file has to be decoded, since an editor may have saved it. It is refused or replaced, and so is no input.
    inputs::take_as_own(path);
    if has_content && !text::read(path)?.starts_with(OPENING) {
        let cause = "this file is not a map from `howdah partition`, so it is not replaced";
        return Err(InputError::new(cause).at(path.display()).remedy("move it, or give --out another file").into());
    }
    Ok(())
}

/// Writes the map, with each logical process's name in a comment. It replaces an earlier map, but no other file.
pub fn write(path: &Path, partition: &Partition, lp_name: impl Fn(LpId) -> String) -> Result<()> {
    check_replaceable(path)?;
    let mut text = format!(
        "{OPENING}, for `howdah run --partition FILE`.\nformat = {FORMAT}\nparts = {}\n\n\
         # The part of each logical process, counted from 0. Each part runs on one thread.\nassignment = [\n",
        partition.parts()
    );
    for (part, lp) in partition.assignment().iter().zip(0..) {
        text += &format!("  {part}, # {}\n", lp_name(LpId(lp)).replace(char::is_control, " "));
    }
    text += "]\n";
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(io_error(folder))?;
    }
    OutputFile::create(path, true)?.finish_with(&text)
}

/// Reads a map for a simulation of `lps` logical processes.
pub fn read(path: &Path, lps: usize) -> Result<Partition> {
    read_with(path, &Vec::from_iter(0..lps))
}

/// Reads a map for a simulation. A map of release 0.1.0 has a fat-tree's pods whole, and each rack then gets its pod's part.
pub fn read_for(path: &Path, simulation: &Simulation) -> Result<Partition> {
    read_with(path, &simulation.lps_with_whole_pods())
}

/// `earlier` has each logical process's place in a map that has fewer.
fn read_with(path: &Path, earlier: &[usize]) -> Result<Partition> {
    let lps = earlier.len();
    let text = text::read(path)?;
    let error = |span: Option<Range<usize>>, cause: String| {
        let before = text.bytes().take(span.map_or(0, |span| span.start));
        InputError::new(cause).at_line(path, 1 + before.filter(|&byte| byte == b'\n').count())
    };
    let map =
        toml_text::parse(&text, &path.display().to_string(), gate::may_quote).map_err(|error| error.remedy(REMAKE))?;
    let get = |key: &str| {
        map.get(key)
            .ok_or_else(|| error(None, format!("this is not a partition map: it has no `{key}`")).remedy(REMAKE))
    };

    let format = get("format")?;
    if format.as_integer() != Some(FORMAT) {
        let cause = match format.as_integer() {
            Some(newer) if newer > FORMAT => format!("the map has format {newer}, newer than this release's {FORMAT}"),
            _ => format!("`format` must be {FORMAT}"),
        };
        return Err(error(format.span(), cause).remedy(REMAKE).into());
    }
    let (parts, assignment) = (get("parts")?, get("assignment")?);
    if let Some((key, item)) = map.iter().find(|(key, _)| !KEYS.contains(key)) {
        return Err(error(item.span(), format!("unknown key `{key}`")).remedy("remove it").into());
    }
    let part_count = below(parts.as_value(), MAX_PARTS + 1)
        .filter(|&count| count > 0)
        .ok_or_else(|| error(parts.span(), format!("`parts` must be a whole number from 1 to {MAX_PARTS}")))?;
    let entries = Item::as_array(assignment)
        .ok_or_else(|| error(assignment.span(), "`assignment` must be a list of parts, such as [0, 1, 0]".into()))?;
    if entries.len() != lps && earlier.last().is_none_or(|last| last + 1 != entries.len()) {
        let cause = format!("the map is for {} logical processes, but this scenario has {lps}", entries.len());
        return Err(error(assignment.span(), cause).remedy(REMAKE).into());
    }
    let part_of = |entry: &Value| {
        below(Some(entry), part_count as usize)
            .ok_or_else(|| error(entry.span(), format!("a part must be a whole number from 0 to {}", part_count - 1)))
    };
    let mut parts: Vec<_> = entries.iter().map(part_of).collect::<Result<_, _>>()?;
    if parts.len() != lps {
        parts = earlier.iter().map(|&place| parts[place]).collect();
    }
    Partition::new(parts, part_count as usize)
}

/// The value, if it is a whole number from 0 and less than `limit`.
fn below(value: Option<&Value>, limit: usize) -> Option<u32> {
    u32::try_from(value?.as_integer()?).ok().filter(|&number| (number as usize) < limit)
}

//! Each layer of `src/` uses only those before it in the table of `docs/architecture.md`.

use std::fs::read_to_string;
use std::path::Path;

use walkdir::WalkDir;

/// Layers that must not use an earlier one either.
const APART: [(&str, &str); 7] = [
    ("conf", "plot"),
    ("engine", "conf"),
    ("network", "conf"),
    ("workload", "engine"),
    ("workload", "network"),
    ("traffic", "network"),
    ("hadoop", "conf"),
];

/// Stands for every layer, where a glob or another name for the crate hides which are used.
const ALL: &str = "*";

/// The names in the first column of the table, in order.
fn layers(page: &str) -> Vec<&str> {
    let rows = page.lines().skip_while(|line| *line != "## Layers").skip_while(|line| !line.starts_with('|'));
    let cells = rows.map_while(|row| row.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// Words and single marks, without the lines that are comments.
fn tokens(source: &str) -> Vec<&str> {
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let pieces = code.flat_map(|line| line.split_inclusive(is_mark));
    let halves = pieces.map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    halves.flat_map(<[&str; 2]>::from).filter(|token| !token.trim().is_empty()).collect()
}

/// What a file that is `depth` modules deep takes from the crate's root. Inline modules are taken to come last.
fn taken_from_root(source: &str, mut depth: usize) -> Vec<&str> {
    let (tokens, mut names, mut is_inline) = (tokens(source), Vec::new(), false);
    for start in 0..tokens.len() {
        let rest = &tokens[start..];
        let supers = rest.chunks(3).take_while(|step| *step == ["super", ":", ":"]).count();
        match rest {
            ["mod", _, "{", ..] if !is_inline => (depth, is_inline) = (depth + 1, true),
            ["crate", "as", ..] | ["extern", "crate", "self", ..] => names.push(ALL),
            ["crate", ":", ":", path @ ..] => names.extend(heads(path)),
            _ if supers == depth => names.extend(heads(&rest[3 * supers..])),
            _ => {}
        }
    }
    names
}

/// The first name of a path, or of each path in a group.
fn heads<'a>(path: &[&'a str]) -> Vec<&'a str> {
    let (mut names, mut level, mut previous) = (Vec::new(), 0, "{");
    for &token in path {
        match token {
            "{" => level += 1,
            "}" => level -= 1,
            _ if level <= 1 && ["{", ","].contains(&previous) => names.push(if token == "self" { ALL } else { token }),
            _ => {}
        }
        if level == 0 {
            break;
        }
        previous = token;
    }
    names
}

#[test]
fn no_layer_uses_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (src, page) = (root.join("src"), read_to_string(root.join("docs/architecture.md")).unwrap());
    let layers = layers(&page);
    for layer in &layers {
        assert!(src.join(layer).is_dir() || src.join(layer).with_extension("rs").is_file(), "src has no {layer}");
    }
    let files = WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
        let module = file.strip_prefix(&src).unwrap().with_extension("");
        let module: Vec<_> = module.iter().map(|name| name.to_str().unwrap()).filter(|name| *name != "mod").collect();
        let own = module[0];
        if own == "lib" || own == "main" {
            continue;
        }
        let place = layers.iter().position(|layer| *layer == own).unwrap_or_else(|| panic!("{own} is no layer"));
        for name in taken_from_root(&read_to_string(&file).unwrap(), module.len()) {
            let is_barred = name == ALL || layers[place + 1..].contains(&name) || APART.contains(&(own, name));
            assert!(!is_barred, "{} uses crate::{name}", file.display());
        }
    }
}

#[test]
fn every_way_to_name_a_layer_is_seen() {
    let cases: [(&str, &[&str]); 10] = [
        ("use crate::report::Summary;", &["report"]),
        ("let page = $crate::report::page::new(a, b);", &["report"]),
        ("use crate::{\n    units::{Bytes, Rate},\n    report,\n};", &["units", "report"]),
        ("use super::super::{report, study::Study};", &["report", "study"]),
        ("use super::report; pub(crate) fn study() {}", &[]),
        ("mod tests { use super::super::*; use super::super::super::report; }", &["report"]),
        ("use crate::*;", &[ALL]),
        ("use crate as root;", &[ALL]),
        ("use crate::{self as root};", &[ALL]),
        ("/// See [`crate::report`].", &[]),
    ];
    for (source, names) in cases {
        assert_eq!(taken_from_root(source, 2), names, "{source}");
    }
}

//! Reads `spark-defaults.conf`, which is in Java's format for properties.

use std::path::Path;

use super::{Configuration, Rank, Source};
use crate::error::InputError;
use crate::io::text;

pub(crate) const FILE: &str = "spark-defaults.conf";

impl Configuration<'_> {
    /// Adds the properties of the file. As in Spark, only those that start with `spark.` count.
    pub(super) fn add_spark_defaults(&mut self, path: &Path) -> Result<(), InputError> {
        let text = text::read(path)?;
        let mut lines = text.lines().map(str::trim_start).zip(1..);
        while let Some((first, number)) = lines.next() {
            let mut line = first.to_owned();
            while !first.starts_with(['#', '!']) && is_continued(&line) {
                line.pop();
                line.extend(lines.next().map(|(next, _)| next));
            }
            let (name, rest) = line.split_at(line.find([' ', '\t', '=', ':']).unwrap_or(line.len()));
            let value = rest.trim_start().strip_prefix(['=', ':']).unwrap_or(rest);
            if name.starts_with("spark.") {
                self.set(name, value, Source::new(Rank::Xml, format_args!("{}:{number}", path.display())));
            }
        }
        Ok(())
    }
}

/// Whether it ends with a backslash that is not itself escaped.
fn is_continued(line: &str) -> bool {
    line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
}

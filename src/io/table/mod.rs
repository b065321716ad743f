//! The one reader of delimited text. It takes tables as people and spreadsheets save them, streams their rows,
//! and names the file, line and column of whatever it cannot read.
//!
//! | | Accepted |
//! |---|---|
//! | Compression | None or gzip, whatever the file's name |
//! | Encoding | UTF-8, with or without a byte-order mark; UTF-16 with one |
//! | Line ends | LF, CRLF or CR |
//! | Separator | Tabs, commas, semicolons, `\|` or spaces, the same throughout; also at the end of a row |
//! | Quotes | As in CSV |
//! | Skipped | Blank lines, lines that start with `#` or `//`, Markdown code fences, and up to 20 lines of titles above the table |
//! | Header names | Any letter case and punctuation (`Start (s)`), and usual other names (`source`, `size`, `submit_time`) |
//! | Units in names | `size_MB`, `Input (GiB)`, `start in ms`: the column is converted. `MB` is 10^6 bytes. |
//! | A header in a comment | `# start_s src dst bytes`, as NumPy writes it, if it is above the rows and has a name for each cell |
//! | Numbers | `1500`, `1500.0`, `1.5E+3`; a decimal comma where it is not the separator |
//!
//! These are refused:
//!
//! - A missing or empty file, a binary one, or one of another kind.
//! - A file that is cut off: gzip data that ends early, or a last row with too few columns. A plain file that is cut at
//!   the end of a row, or inside the digits of its last column, looks whole and is read.
//! - A negative number, a fraction of a byte, or a unit in a cell.
//! - Thousands separators. `1,234` has two readings, as has `1.234` in a column of sizes.
//! - A header that lacks a needed column, or gives it a unit that is in doubt: `size_mb` may be bits or bytes.
//! - A title or comment that ties a unit to a quantity, such as `# times in ms`, unless the header gives those columns their units.
//! - A row that summarises the others.

pub(crate) mod cells;
pub(crate) mod heading;
mod layout;
pub(crate) mod lines;
pub(crate) mod number;
mod remark;
pub(crate) mod totals;

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use self::cells::{Cells, Split};
use self::heading::Quantity;
use self::layout::Layout;
use self::lines::Lines;
use self::number::Flaw;
use crate::error::InputError;
use crate::units::{Bytes, SimTime};

/// The largest size in a cell: 16 PiB, some two hundred times the largest job in the public traces.
const MAX_SIZE: Bytes = Bytes(1 << 54);
/// How many comments are remembered, among which a header may be.
const MAX_COMMENTS: usize = 64;

/// A kind of table.
pub(crate) struct Format {
    /// What to call it after "a".
    pub(crate) name: &'static str,
    /// What its rows look like, as the remedy for one that does not.
    pub(crate) shape: &'static str,
    /// Its columns, in the order that they have when there is no header.
    pub(crate) columns: &'static [Column],
    /// The most cells in a row when there is no header.
    pub(crate) max_cells: usize,
    pub(crate) max_rows: usize,
}

/// A column. Names match in any letter case and with any punctuation. One whose name ends in `bytes` or `_s` holds
/// sizes or times, for which a header may give another unit.
pub(crate) struct Column {
    pub(crate) name: &'static str,
    pub(crate) aliases: &'static [&'static str],
    /// Whether a header must have it.
    pub(crate) needed: bool,
}

impl Column {
    fn quantity(&self) -> Option<Quantity> {
        let endings = [("bytes", Quantity::Size), ("_s", Quantity::Time)];
        endings.into_iter().find(|(ending, _)| self.name.ends_with(ending)).map(|(_, quantity)| quantity)
    }
}

impl Format {
    /// Makes an item of each row of the file. There is at least one.
    pub(crate) fn read<T>(
        &self,
        path: &Path,
        mut item: impl FnMut(&Row) -> Result<T, InputError>,
    ) -> Result<Vec<T>, InputError> {
        let mut items = Vec::new();
        self.stream(Lines::open(path, 3 * self.max_rows)?, |row| item(row).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Hands over each row, and keeps none. There is at least one.
    pub(crate) fn stream(
        &self,
        mut lines: Lines,
        mut each: impl FnMut(&Row) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        let layout = Layout::find(&mut lines, self)?;
        let mut cells = Cells::new(layout.separator);
        let mut rows = 0;
        let mut narrowest = None;
        let mut more = layout.starts_at_row || advance_to_content(&mut lines)?;
        while more {
            let line = lines.number;
            split_row(&mut lines, &mut cells)?;
            let row = Row { format: self, layout: &layout, lines: &lines, cells: &cells, line };
            if cells.len() > 0 {
                if rows == self.max_rows {
                    let cause = format_args!("the file is over the limit of {} rows", self.max_rows);
                    return Err(row.error(cause).remedy("use a part of it"));
                }
                row.check_width(narrowest).map_err(|error| totals::explain(&row).unwrap_or(error))?;
                narrowest = Some(cells.len().min(narrowest.unwrap_or(usize::MAX)));
                each(&row).map_err(|error| totals::explain(&row).unwrap_or(error))?;
                rows += 1;
            }
            more = advance_to_content(&mut lines)?;
        }
        if rows == 0 { Err(self.no_rows(&lines)) } else { Ok(()) }
    }

    fn no_rows(&self, lines: &Lines) -> InputError {
        lines.error(1, format_args!("the {} is empty: it has no rows", self.name)).remedy(self.shape)
    }

    fn too_few_cells(&self, lines: &Lines, line: usize, found: usize, wanted: usize) -> InputError {
        let cause = format!("the row has only {found} of {wanted} columns");
        if lines.ended {
            lines.error(line, cause).remedy(self.shape)
        } else {
            lines
                .error(line, format_args!("{cause}, so the file looks cut off"))
                .remedy("copy it again, or mend the row")
        }
    }
}

/// What follows the mark, if the line is a comment or a Markdown fence.
pub(crate) fn comment(line: &[u8]) -> Option<&[u8]> {
    ["#", "//", "```"].iter().find_map(|mark| line.trim_ascii_start().strip_prefix(mark.as_bytes()))
}

/// Moves to the next line that is neither blank nor a comment; false at the end of the file.
pub(crate) fn advance_to_content(lines: &mut Lines) -> Result<bool, InputError> {
    while lines.advance()? {
        match comment(&lines.text) {
            Some(text) => {
                lines.comments.push_back((lines.number, text.to_vec()));
                if lines.comments.len() > MAX_COMMENTS {
                    lines.comments.pop_front();
                }
            }
            None if lines.text.trim_ascii().is_empty() => {}
            None => return Ok(true),
        }
    }
    Ok(false)
}

/// Splits the row that starts on the current line, and reads on while a quoted cell is open.
fn split_row(lines: &mut Lines, cells: &mut Cells) -> Result<(), InputError> {
    let first = lines.number;
    cells.clear();
    loop {
        match cells.push_line(&lines.text) {
            Split::Complete => return Ok(()),
            Split::InQuotes if lines.advance()? => {}
            _ => return Err(lines.error(first, "a quote is opened and never closed").remedy("close or remove it")),
        }
    }
}

/// What a message may quote of a line that is no row of its table. A file of properties may have been named in the
/// table's place, so it ends where a value would start.
pub(crate) fn before_any_value(line: &[u8]) -> &[u8] {
    let starts = [memchr::memchr(b'=', line), memchr::memmem::find(line, b"<value")];
    &line[..starts.into_iter().flatten().min().unwrap_or(line.len())]
}

/// The start of some text from a file, quoted and safe to print.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let mut start: String = text.chars().take(40).collect();
    if start.len() < text.len() {
        start.push_str("...");
    }
    format!("{start:?}")
}

/// One row. Its cells are reached by the index of their column in the format.
pub(crate) struct Row<'a> {
    format: &'a Format,
    layout: &'a Layout,
    lines: &'a Lines,
    cells: &'a Cells,
    line: usize,
}

impl Row<'_> {
    /// An error at this row.
    pub(crate) fn error(&self, cause: impl Display) -> InputError {
        self.lines.error(self.line, cause)
    }

    /// A cell's text, which is empty if the file lacks the column.
    pub(crate) fn text(&self, column: usize) -> Result<&str, InputError> {
        str::from_utf8(self.cell(column))
            .map_err(|_| self.bad_cell(column, "is not UTF-8 text").remedy("save the file as UTF-8"))
    }

    /// A whole number from zero up.
    pub(crate) fn whole(&self, column: usize) -> Result<u64, InputError> {
        number::whole(self.text(column)?).map_err(|flaw| self.bad_number(column, flaw, "a whole number"))
    }

    /// A size, in bytes unless the header gives another unit.
    pub(crate) fn bytes(&self, column: usize) -> Result<Bytes, InputError> {
        let text = self.text(column)?;
        match self.converted(column, text).unwrap_or_else(|| number::whole(text).map(Bytes)) {
            Ok(size) if size <= MAX_SIZE => Ok(size),
            Ok(_) | Err(Flaw::TooLarge) => {
                Err(self.bad_cell(column, "is too large: the limit is 16 PiB").remedy("give the size in bytes"))
            }
            Err(flaw) => Err(self.bad_number(column, flaw, "a whole number of bytes")),
        }
    }

    /// A time, in seconds unless the header gives another unit.
    pub(crate) fn seconds(&self, column: usize) -> Result<SimTime, InputError> {
        let text = self.text(column)?;
        match self.converted(column, text).unwrap_or_else(|| number::nanoseconds(text).map(SimTime)) {
            Ok(time) if time <= SimTime::LIMIT => Ok(time),
            Ok(_) | Err(Flaw::TooLarge) => Err(self
                .bad_cell(column, "is too large: the limit is 100 years")
                .remedy("give the time in seconds from the start of the run")),
            Err(flaw) => Err(self.bad_number(column, flaw, "a number of seconds")),
        }
    }

    /// A number from zero up to nine decimal places, or a percentage as its share.
    pub(crate) fn share(&self, column: usize) -> Result<f64, InputError> {
        let text = self.text(column)?;
        let (digits, whole) = text.strip_suffix('%').map_or((text, 1e9), |digits| (digits.trim_end(), 1e11));
        let billionths = number::nanoseconds(digits).map_err(|flaw| self.bad_number(column, flaw, "a share"))?;
        Ok(billionths as f64 / whole)
    }

    /// Checks that a cell whose value is not used is a number or empty, as a sign that the columns are in place.
    pub(crate) fn check_number(&self, column: usize) -> Result<(), InputError> {
        match self.cell(column) {
            cell if cell.is_empty() || number::is_number(cell) => Ok(()),
            _ => Err(self.bad_cell(column, "is not a number").remedy(self.format.shape)),
        }
    }

    /// A cell's value, if its column has another unit than the byte or the second.
    fn converted<T: FromStr>(&self, column: usize, text: &str) -> Option<Result<T, Flaw>> {
        let unit = self.layout.units[column].as_ref().filter(|unit| !unit.is_base)?;
        Some(number::with_unit(text, &unit.symbol).and_then(|text| text.parse().map_err(|_| Flaw::TooLarge)))
    }

    /// What the row is called: its job, or else a first cell that is no number.
    fn label(&self) -> &[u8] {
        match self.format.columns.iter().position(|column| column.name == "job") {
            Some(job) if self.layout.places[job].is_some() => self.cell(job),
            _ => Some(self.cells.get(0)).filter(|cell| !number::is_number(cell)).unwrap_or_default(),
        }
    }

    fn cell(&self, column: usize) -> &[u8] {
        self.layout.places[column].map_or(&[], |place| self.cells.get(place))
    }

    fn bad_cell(&self, column: usize, complaint: &str) -> InputError {
        self.error(format_args!("{} {} {complaint}", self.format.columns[column].name, excerpt(self.cell(column))))
    }

    fn bad_number(&self, column: usize, flaw: Flaw, wanted: &str) -> InputError {
        let complaint = match flaw {
            Flaw::NotANumber if self.cell(column).is_empty() => "is empty",
            Flaw::NotANumber => "is not a number",
            Flaw::Negative => "is negative",
            Flaw::TooLarge => "is too large",
            Flaw::Fraction => "has a fraction",
            Flaw::Grouped => "may have a thousands separator, which is ambiguous",
        };
        self.bad_cell(column, complaint).remedy(format_args!("write {wanted}, from 0 up, with no unit or grouping"))
    }

    /// `narrowest` is the fewest cells in any earlier row.
    fn check_width(&self, narrowest: Option<usize>) -> Result<(), InputError> {
        let found = self.cells.len();
        let needed = self.format.columns.iter().zip(&self.layout.places).filter(|(column, _)| column.needed);
        let mut least = needed.filter_map(|(_, place)| *place).max().map_or(0, |last| last + 1);
        if !self.lines.ended {
            // A cut may leave every needed cell, with the last of them short of digits.
            least = least.max(narrowest.unwrap_or(0));
        }
        let most = self.layout.header_width.unwrap_or(self.format.max_cells);
        if found < least {
            Err(self.format.too_few_cells(self.lines, self.line, found, least))
        } else if found > most {
            Err(self.error(format_args!("the row has {found} columns, more than {most}")).remedy(self.format.shape))
        } else if self.is_shifted() {
            let cause = "the row has an extra number, so a cell may have been split in two";
            Err(self.error(cause).remedy("put tabs between the columns"))
        } else {
            Ok(())
        }
    }

    /// Whether a space in a name, or a comma in a number, may have pushed the cells along.
    fn is_shifted(&self) -> bool {
        let columns = self.format.columns.len();
        self.layout.header_width.is_none()
            && matches!(self.layout.separator, b' ' | b',')
            && self.cells.len() > columns
            && number::is_number(self.cells.get(columns))
    }
}

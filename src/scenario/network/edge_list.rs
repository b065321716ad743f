//! Reads a list of links: two names in each row, and perhaps a speed and a delay.
//!
//! Other tables tell rows from titles by their numbers. These rows may have none, so the layout is found here.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{ANY_TIME, LinkSpeed, MAX_LINKS, Result};
use crate::network::Wire;
use crate::output::cell::Text;
use crate::scenario::form::Form;
use crate::scenario::record::Record;
use crate::workload::table::cells::{Cells, SEPARATORS, Split};
use crate::workload::table::lines::Lines;
use crate::workload::table::number::is_number;
use crate::workload::table::{advance_to_content, excerpt};

const SHAPE: &str = "each row is from,to and then perhaps rate,delay, such as `host0,rack0,10 Gbit/s,5 us`";
/// The lines that are searched for a header.
const OPENING_LINES: usize = 21;
/// What a header may call each column, in lower case and without punctuation.
const NAMES: [&[&str]; 4] = [
    &["from", "src", "source", "nodea", "enda"],
    &["to", "dst", "dest", "destination", "target", "nodeb", "endb"],
    &["rate", "speed", "bandwidth", "bw", "capacity"],
    &["delay", "latency"],
];

/// The vertices in the order of their first mention, and both directions of every link.
#[derive(Default)]
pub(super) struct EdgeList {
    pub names: Vec<Arc<str>>,
    pub wires: Vec<Wire>,
    numbers: HashMap<String, u32>,
    /// The directions that no row has spelt out yet, by their ends.
    implied: HashMap<(u32, u32), Vec<usize>>,
}

struct Layout {
    separator: u8,
    places: [Option<usize>; 4],
    width: usize,
    header_line: usize,
}

impl EdgeList {
    pub(super) fn read(path: &Path, record: &Record) -> Result<Self> {
        let (layout, mut lines) = (Layout::find(path, record)?, Lines::open(path, 3 * MAX_LINKS)?);
        let (mut list, mut cells) = (Self::default(), Cells::new(layout.separator));
        while advance_to_content(&mut lines)? {
            if lines.number <= layout.header_line {
                continue;
            }
            let error = |cause: String| lines.error(lines.number, cause);
            let row = split(&lines.text, &mut cells).map_err(|cause| error(cause.into()))?;
            let cell =
                |column: usize| layout.places[column].and_then(|place| row.get(place)).filter(|cell| !cell.is_empty());
            match (cell(0), cell(1)) {
                _ if row.is_empty() => {}
                _ if row.len() > layout.width => {
                    return Err(
                        error(format!("the row has {} columns, more than {}", row.len(), layout.width)).remedy(SHAPE)
                    );
                }
                (Some(from), Some(to)) => {
                    list.add(Text::read(from), Text::read(to), cell(2), cell(3)).map_err(error)?
                }
                _ if list.wires.is_empty() && layout.header_line == 0 && row.len() == 1 => {
                    let place = format_args!("{}:{}", path.display(), lines.number);
                    record.warn(place, format_args!("{} is taken as a title", excerpt(&lines.text)));
                }
                _ => return Err(error("the row does not name both ends of a link".into()).remedy(SHAPE)),
            }
        }
        if list.wires.is_empty() {
            Err(lines.error(1, "the graph is empty: it has no links").remedy(SHAPE))
        } else {
            Ok(list)
        }
    }

    /// A row makes a link in both directions. A later row with its ends swapped describes that link's way back.
    fn add(
        &mut self,
        from: &str,
        to: &str,
        rate: Option<&String>,
        delay: Option<&String>,
    ) -> std::result::Result<(), String> {
        let rate = rate.map(|text| LinkSpeed.parse(text)).transpose().map_err(|cause| format!("rate: {cause}"))?;
        let delay = delay.map(|text| ANY_TIME.parse(text)).transpose().map_err(|cause| format!("delay: {cause}"))?;
        let wire = Wire { from: self.number(from), to: self.number(to), rate, delay };
        if wire.from == wire.to {
            return Err(format!("the link joins {} to itself; mend or remove the row", excerpt(from.as_bytes())));
        }
        if let Some(place) = self.implied.get_mut(&(wire.from, wire.to)).and_then(Vec::pop) {
            let implied = &mut self.wires[place];
            (implied.rate, implied.delay) = (rate.or(implied.rate), delay.or(implied.delay));
            return Ok(());
        }
        if self.wires.len() == 2 * MAX_LINKS {
            return Err(format!("the graph is over the limit of {MAX_LINKS} links"));
        }
        self.implied.entry((wire.to, wire.from)).or_default().push(self.wires.len() + 1);
        self.wires.extend([wire, Wire { from: wire.to, to: wire.from, ..wire }]);
        Ok(())
    }

    fn number(&mut self, name: &str) -> u32 {
        *self.numbers.entry(name.to_lowercase()).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() as u32 - 1
        })
    }
}

impl Layout {
    /// The layout of the header, if one of the first lines is one, and else the separator that suits most of them.
    fn find(path: &Path, record: &Record) -> Result<Self> {
        let (mut lines, mut candidates) =
            (Lines::open(path, 3 * MAX_LINKS)?, SEPARATORS.map(|separator| (Cells::new(separator), 0)));
        for _ in 0..OPENING_LINES {
            if !advance_to_content(&mut lines)? {
                break;
            }
            for (cells, votes) in &mut candidates {
                let row = split(&lines.text, cells).unwrap_or_default();
                *votes += usize::from(row.len() >= 2);
                if let Some(layout) = Self::of_header(&row, cells.separator, lines.number) {
                    let unused = row
                        .iter()
                        .enumerate()
                        .filter(|(place, name)| !name.is_empty() && !layout.places.contains(&Some(*place)));
                    for (_, name) in unused {
                        let message = format!("the column {} is ignored; {SHAPE}", excerpt(name.as_bytes()));
                        record.warn(format_args!("{}:{}", path.display(), lines.number), message);
                    }
                    return Ok(layout);
                }
            }
        }
        // Blanks also split a title, and a speed from its unit, so they come last.
        let most = candidates.iter().map(|&(_, votes)| votes).max().unwrap_or(0);
        let suited = candidates.iter().find(|&&(_, votes)| votes > 0 && 2 * votes >= most);
        let separator = suited.map_or(b' ', |(cells, _)| cells.separator);
        Ok(Self { separator, places: [0, 1, 2, 3].map(Some), width: NAMES.len(), header_line: 0 })
    }

    fn of_header(row: &[String], separator: u8, header_line: usize) -> Option<Self> {
        let plain = |name: &String| name.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
        let places = NAMES.map(|names| row.iter().position(|name| names.contains(&plain(name).as_str())));
        let is_prose = separator == b' ' && 2 * places.iter().flatten().count() < row.len();
        (places[0].and(places[1]).is_some() && !is_prose).then_some(Self {
            separator,
            places,
            width: row.len(),
            header_line,
        })
    }
}

/// A line's cells, up to any comment.
fn split(line: &[u8], cells: &mut Cells) -> std::result::Result<Vec<String>, &'static str> {
    let comment = line.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
    cells.clear();
    if cells.push_line(&line[..comment.unwrap_or(line.len())]) != Split::Complete {
        return Err("a quote is opened and never closed; close or remove it");
    }
    let mut row = Vec::<String>::new();
    for cell in cells.iter() {
        let cell = str::from_utf8(cell).map_err(|_| "the row is not UTF-8 text; save the file as UTF-8")?;
        let follows_number = row.get(2..).and_then(<[_]>::last).is_some_and(|last| is_number(last.as_bytes()));
        match cell {
            // Graphviz puts the first between the ends, and NetworkX ends a row with the last.
            "--" | "<->" | "{}" => {}
            unit if cells.separator == b' ' && follows_number && unit.starts_with(char::is_alphabetic) => {
                row.last_mut().into_iter().for_each(|number| number.push_str(unit));
            }
            _ => row.push(cell.into()),
        }
    }
    Ok(row)
}

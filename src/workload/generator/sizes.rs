//! Distributions of flow sizes: two from the literature, and those that a file gives.

use std::path::Path;

use crate::error::InputError;
use crate::io::table::{Column, Format, Row};
use crate::units::Bytes;

/// The published distributions count packets of this payload.
const PACKET: u64 = 1460;

/// A web search cluster, as measured for DCTCP (Alizadeh et al., SIGCOMM 2010). These points and the next are those of
/// the simulations of pFabric (Alizadeh et al., SIGCOMM 2013), which later papers share.
const WEB_SEARCH: &[(u64, f64)] = &[
    (6, 0.15),
    (13, 0.2),
    (19, 0.3),
    (33, 0.4),
    (53, 0.53),
    (133, 0.6),
    (667, 0.7),
    (1333, 0.8),
    (3333, 0.9),
    (6667, 0.97),
    (20_000, 1.0),
];
/// A data mining cluster, as measured for VL2 (Greenberg et al., SIGCOMM 2009).
const DATA_MINING: &[(u64, f64)] =
    &[(1, 0.5), (2, 0.6), (3, 0.7), (7, 0.8), (267, 0.9), (2107, 0.95), (66_667, 0.99), (666_667, 1.0)];

const SIZE: usize = 0;
const SHARE: usize = 1;
/// How far from 1 rounding may leave the last share.
const ROUNDING: f64 = 1e-5;

const SIZE_FILE: Format = Format {
    name: "size distribution",
    shape: "its columns are bytes,cumulative_share, in that order unless a header names them; ns-2's three need one \
        such as `bytes count cdf`, and sizes in bytes, not packets",
    columns: &[
        Column { name: "bytes", aliases: &["size", "size_bytes", "flow_size", "flow_size_bytes"], needed: true },
        Column {
            name: "cumulative_share",
            aliases: &[
                "share",
                "cdf",
                "cumulative",
                "cum_share",
                "cum_prob",
                "cumulative_probability",
                "cumulative_fraction",
                "cumulative_percent",
                "probability",
                "fraction",
                "percent",
                "percentile",
            ],
            needed: true,
        },
    ],
    max_cells: 2,
    max_rows: 100_000,
};

/// A cumulative distribution that is straight between its points. The first point's share all has that point's size.
#[derive(Debug, Clone)]
pub(crate) struct Sizes {
    /// Bytes, and the share of flows that are no larger. The shares run from 0 to 1.
    points: Vec<(f64, f64)>,
}

impl Sizes {
    fn through(points: impl IntoIterator<Item = (Bytes, f64)>) -> Self {
        let mut points: Vec<_> = points.into_iter().map(|(bytes, share)| (bytes.0 as f64, share)).collect();
        points.insert(0, (points[0].0, 0.0));
        Self { points }
    }

    pub fn fixed(bytes: Bytes) -> Self {
        Self::through([(bytes, 1.0)])
    }

    pub fn named(name: &str) -> Option<Self> {
        let points = match name.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "websearch" => WEB_SEARCH,
            "datamining" => DATA_MINING,
            _ => return None,
        };
        Some(Self::through(points.iter().map(|&(packets, share)| (Bytes(packets * PACKET), share))))
    }

    /// Reads a table of sizes and cumulative shares. If those end at 100, they are percentages.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let (mut last, mut unfinished) = ((Bytes::ZERO, 0.0), None);
        let points = SIZE_FILE.read(path, |row| {
            let (bytes, share) = (size_in(row)?, row.share(SHARE)?);
            if bytes < last.0 {
                let cause = format_args!("the size falls from {} to {} bytes", last.0.0, bytes.0);
                return Err(row
                    .error(cause)
                    .remedy("put the rows in order of size, and the sizes in the first column"));
            }
            if share < last.1 {
                let cause = format_args!("the cumulative share falls from {} to {share}, and must rise to 1", last.1);
                return Err(row.error(cause).remedy("give the share of flows of that size or less"));
            }
            last = (bytes, share);
            let is_whole = [1.0, 100.0].iter().any(|whole| (share / whole - 1.0).abs() <= ROUNDING);
            unfinished = (!is_whole).then(|| {
                row.error(format_args!("the cumulative share ends at {share}, and must rise to 1"))
                    .remedy("end with the largest size and a share of 1, or 100 if these are percentages")
            });
            Ok(last)
        })?;
        unfinished.map_or(Ok(()), Err)?;
        let sizes = Self::through(points.into_iter().map(|(bytes, share)| (bytes, share / last.1)));
        if sizes.mean() < 1.0 {
            return Err(InputError::new("the mean size is below one byte").at(path.display()).remedy(SIZE_FILE.shape));
        }
        Ok(sizes)
    }

    pub fn mean(&self) -> f64 {
        self.points.windows(2).map(|pair| (pair[0].0 + pair[1].0) / 2.0 * (pair[1].1 - pair[0].1)).sum()
    }

    /// The size below which `share` of the flows lie. No flow is empty.
    pub fn quantile(&self, share: f64) -> Bytes {
        let above = self.points.partition_point(|point| point.1 <= share);
        let (low, from) = self.points[above - 1];
        let bytes = self.points.get(above).map_or(low, |(high, to)| low + (high - low) * (share - from) / (to - from));
        Bytes((bytes.round() as u64).max(1))
    }
}

/// Sizes span many powers of ten, so a cell may have a unit of its own.
fn size_in(row: &Row) -> Result<Bytes, InputError> {
    let text = row.text(SIZE)?;
    if text.ends_with(char::is_alphabetic) {
        text.parse().map_err(|error: InputError| row.error(error))
    } else {
        row.bytes(SIZE)
    }
}

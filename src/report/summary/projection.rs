//! A run's projections as a few lines for people.

use std::fmt::{self, Formatter};

use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::engine::Projection;

pub(super) fn write_projections(f: &mut Formatter<'_>, projections: &[Projection]) -> fmt::Result {
    if projections.is_empty() {
        return Ok(());
    }
    let mut table = TextTable::new([Left(8), Right(19), Right(12), Right(9)]);
    table.row(["Threads", "Projected speed-up", "Rolled back", "Waiting"]);
    for Projection { threads, speed_up, rolled_back_share, waited_share } in projections {
        let [rolled_back, waited] = [rolled_back_share, waited_share].map(|share| format!("{:.1}%", 100.0 * share));
        table.row([threads.to_string(), format!("{speed_up:.2}"), rolled_back, waited]);
    }
    write!(f, "\n{table}")
}

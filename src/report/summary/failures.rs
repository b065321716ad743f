//! What was lost and how long recovery took, in words.

use std::fmt::{self, Formatter};

use super::{Failures, Incident, Results};
use crate::display::numbers::decimal_bytes;
use crate::display::plot::Unit;
use crate::display::words::count;

/// A sentence names no more racks than this.
const MOST_NAMED: usize = 4;

impl Results {
    /// When the jobs and bare flows had ended. Re-replication may go on until `simulated_s`.
    pub fn work_end_s(&self) -> f64 {
        self.failures.as_ref().map_or(self.simulated_s, |failures| failures.work_end_s)
    }
}

impl Incident {
    /// Such as `rack 1 (10 nodes)`.
    pub(crate) fn what(&self) -> String {
        let nodes = count(self.nodes_lost, "node");
        match &self.racks_lost[..] {
            [] => nodes,
            [rack] => format!("rack {rack} ({nodes} in all)"),
            racks if racks.len() > MOST_NAMED => format!("{} racks ({nodes} in all)", racks.len()),
            racks => format!("racks {} ({nodes} in all)", Vec::from_iter(racks.iter().map(u32::to_string)).join(", ")),
        }
    }
}

impl Failures {
    /// What was lost, and when, such as `3 nodes, from 10 min on`.
    pub(crate) fn loss(&self) -> String {
        match &self.incidents[..] {
            [] => "no node before the last job ended".into(),
            [only] => {
                let is_at_once = only.last_loss_s == only.start_s;
                format!("{} {} {}", only.what(), if is_at_once { "at" } else { "from" }, time(only.start_s))
            }
            _ => format!("{} at several times", count(self.nodes_lost, "node")),
        }
    }

    /// Such as `but no data` or `and 12 blocks for good`.
    pub(crate) fn data_lost(&self) -> String {
        if self.blocks_lost == 0 {
            "but no data".into()
        } else {
            format!("and {} for good", count(self.blocks_lost, "block"))
        }
    }

    /// Such as `up to 2 h`.
    pub(crate) fn recovery(&self) -> String {
        format!("{}{}", if self.incidents.len() > 1 { "up to " } else { "" }, time(self.recovery_s))
    }
}

fn time(seconds: f64) -> String {
    Unit::Seconds.format(seconds)
}

/// The first lines of the summary.
pub(super) fn write(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    let Some(failures) = &results.failures else { return Ok(()) };
    if failures.nodes_lost == 0 {
        return writeln!(f, "Lost       {}", failures.loss());
    }
    writeln!(f, "Lost       {}, {}", failures.loss(), failures.data_lost())?;
    let (blocks, copied) = (if failures.blocks_lost > 0 { "other block" } else { "block" }, failures.copied_bytes);
    let (recovery, copied) = (failures.recovery(), decimal_bytes(copied));
    writeln!(f, "Recovery   {recovery} until every {blocks} had its replicas again, with {copied} copied")?;
    if failures.work_end_s < results.simulated_s {
        writeln!(f, "           The last job ended at {}, and use is averaged until then.", time(failures.work_end_s))?;
    }
    Ok(())
}

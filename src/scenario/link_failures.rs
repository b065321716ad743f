//! The keys of `[failures]` for links and switches that fail during a run.

use super::form::{ANY_TIME, Text, Time, WordOr};
use super::key::{Key, keys};
use super::section::Section;
use crate::error::InputError;
use crate::network::{Forwarding, LinkFailure, NetworkSettings, Topologies};
use crate::units::SimTime;

type Result<T> = std::result::Result<T, InputError>;

/// Each failure and each repair may need routing tables of its own.
const MOST_FAILURES: usize = 1000;

keys! {
    KEYS {
        /// How long routes take to follow the failure or repair of a link. Until then, traffic over a dead link is lost.
        REROUTE_DELAY: Time = "reroute_delay", ANY_TIME, default SimTime::ZERO;
    }

    LINK_KEYS {
        /// For `--set`.
        NAME: Text = "name", Text;
        /// The link, by its ends: `rack0-spine1`. Both directions fail.
        LINK: Text = "link", Text, unset "required";
        /// When.
        AT: Time = "at", ANY_TIME, default SimTime::ZERO;
        /// How long it is down.
        REPAIR: WordOr<Time> = "repair", WordOr("never", Time(SimTime(1))), default None;
    }

    SWITCH_KEYS {
        /// The switch, such as `spine0`. All its links fail.
        SWITCH: Text = "switch", Text, unset "required";
    }
}

/// Adds the failures to `network`, and checks them against its graph.
pub(super) fn read(failures: &Section, network: &mut NetworkSettings, topologies: &Topologies) -> Result<()> {
    let mut entries = Vec::new();
    for (key, example) in [(&LINK, "rack0-spine1"), (&SWITCH, "spine0")] {
        for entry in failures.entries(key.name())? {
            if entries.len() == MOST_FAILURES {
                let cause = format!("a scenario may have at most {MOST_FAILURES} failures of links and switches");
                return Err(entry.error(key.name(), cause));
            }
            network.link_failures.push(read_entry(&entry, key, example)?);
            entries.push((entry, key.name()));
        }
    }
    if entries.is_empty() {
        failures.disable(&[REROUTE_DELAY.name()], "no link or switch fails");
    }
    network.reroute_delay = failures.read(&REROUTE_DELAY)?;
    if !entries.is_empty() {
        let blame = |(place, error): (usize, InputError)| entries[place].0.error(entries[place].1, error);
        Forwarding::new(topologies.build(network)?.graph(), network).map_err(blame)?;
    }
    Ok(())
}

fn read_entry(entry: &Section, key: &Key<Text>, example: &str) -> Result<LinkFailure> {
    entry.read_optional(&NAME)?;
    let name = entry.read_optional(key)?;
    let (at, repair) = (entry.read(&AT)?, entry.read(&REPAIR)?);
    entry.finish()?;
    let missing = || entry.error(key.name(), "is missing").remedy(format_args!("name it, such as `{example}`"));
    Ok(LinkFailure { name: name.ok_or_else(missing)?, at, repair })
}

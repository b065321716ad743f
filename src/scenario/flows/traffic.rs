//! `[[workload.traffic]]`: bare flows that are drawn anew for each seed.

use super::BareFlows;
use crate::engine::Stream;
use crate::error::InputError;
use crate::network::{NetworkSettings, Shape, Topologies, Vertex, oversubscription_of_racks};
use crate::scenario::form::{ANY_TIME, Choice, Form, Naming, Number, Text, Time, Whole};
use crate::scenario::key::keys;
use crate::scenario::node_groups::MAX_NODES;
use crate::scenario::section::Section;
use crate::units::{Bytes, HostId, SimTime};
use crate::workload::generator::{Arrivals, Generator, Pattern, Sizes};

type Result<T> = std::result::Result<T, InputError>;

const INCAST: Pattern = Pattern::Incast { senders: 16, receiver: None };
/// The most that an entry's flows may add up to: an exbibyte.
const MAX_BYTES: f64 = (1_u64 << 60) as f64;

/// By what share the flows that are drawn may miss their load.
const LOAD_WORTH_A_WARNING: f64 = 0.1;

keys! {
    KEYS {
        /// For `--set` and for selectors. With only one entry, `--set workload.traffic.KEY` reaches it too.
        NAME: Text = "name", Text, unset "its number, from 1";
        /// Who sends to whom.
        PATTERN: Choice<'static, Pattern> = "pattern", Choice(&[
            ("random", Pattern::Random),
            ("permutation", Pattern::Permutation),
            ("all-to-all", Pattern::AllToAll),
            ("incast", INCAST),
        ]), default Pattern::Random;
        /// A file is a table of sizes and their cumulative shares.
        SIZES: Naming = "sizes", Naming("`web-search`, `data-mining`, size, file"), default "web-search".into();
        /// The flows' bytes as a share of what the hosts' links carry in `duration`. Headers come on top.
        LOAD: Load = "load", Load, unset "the pattern once, all at `start`";
        /// How long flows arrive for. It goes with `load`. The run lasts until they have all ended.
        DURATION: Time = "duration", Time(SimTime(1));
        /// When they begin to arrive.
        START: Time = "start", ANY_TIME, default SimTime::ZERO;
        /// How many hosts send in each burst of an incast.
        SENDERS: Whole = "senders", Whole(1, MAX_NODES), unset "16, or all the other hosts if fewer";
        /// The host that every burst goes to. `load` is then of its link alone.
        RECEIVER: Whole = "receiver", Whole(0, MAX_NODES), unset "drawn for each burst";
    }
}

/// A share of the links.
pub(super) struct Load;

impl Form for Load {
    type Value = f64;

    fn parse(&self, text: &str) -> std::result::Result<f64, String> {
        let (digits, whole) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits.trim_end(), 100.0));
        let number = Number(f64::MIN, f64::MAX).parse(digits).map_err(|_| format!("`{text}` is not a number"))?;
        match number / whole {
            load @ 0.0..=1.0 => Ok(load),
            _ => Err(format!("is a share of the hosts' links, so it must be from 0 to 1, not {text}; 0.6 is 60%")),
        }
    }

    fn show(&self, value: &f64) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        Number(0.0, 1.0).describe()
    }
}

/// What an entry offers to every host's link, and when.
struct Offer {
    load: f64,
    from: SimTime,
    until: SimTime,
}

pub(super) fn add(bare: &mut BareFlows, entries: &[Section], network: &NetworkSettings, seed: u64) -> Result<()> {
    let (mut offers, mut link) = (Vec::new(), None);
    for (entry, index) in entries.iter().zip(0..) {
        let name = entry.read_optional(&NAME)?.unwrap_or_else(|| (index + 1).to_string());
        if bare.groups.traffic.iter().any(|(earlier, _)| *earlier == name) {
            return Err(entry.error("name", format_args!("two entries are called `{name}`")).remedy("rename one"));
        }
        let (generator, offer) = read(entry, network.host_count(), *link.get_or_insert_with(|| host_link(network)))?;
        let remedy = "lower the load, the duration or the number of hosts, or raise the sizes";
        bare.check_room(generator.expected_flows()).map_err(|error| error.at(&entry.source).remedy(remedy))?;
        if generator.expected_flows() * generator.sizes.mean() > MAX_BYTES {
            return Err(entry.source.error("the flows add up to over the limit of 1 EiB").remedy("ask for less"));
        }
        let first = bare.next_index();
        bare.flows.extend(generator.draw(first, &mut Stream::new(seed, "traffic", index)));
        let all = first..bare.next_index();
        if all.is_empty() && generator.expected_flows() > 0.0 {
            entry
                .record
                .warn(&entry.source, "this traffic is too short for even one flow or burst; raise its duration");
        } else if let Arrivals::Poisson { bytes: asked, .. } = generator.arrivals {
            let drawn = &bare.flows[bare.flows.len() - all.len()..];
            let share = drawn.iter().map(|flow| flow.bytes.0 as f64).sum::<f64>() / asked;
            if (share - 1.0).abs() > LOAD_WORTH_A_WARNING {
                let message = format_args!(
                    "so few flows are drawn that they come to {:.0}% of the load; raise the duration",
                    share * 100.0
                );
                entry.record.warn(entry.source_of("duration"), message);
            }
        }
        if let Some(size) = generator.coflow_size() {
            bare.groups.coflows.extend(all.clone().step_by(size as usize).map(|first| first..first + size as u32));
        }
        bare.groups.traffic.push((name, all));
        offers.extend(offer.map(|offer| (entry, offer)));
    }
    warn_of_overload(&offers, network);
    Ok(())
}

/// `link` is a host's bytes a second.
fn read(entry: &Section, hosts: u32, link: f64) -> Result<(Generator, Option<Offer>)> {
    if hosts < 2 {
        return Err(entry.source.error("traffic needs two hosts or more").remedy("raise cluster.nodes"));
    }
    let (pattern, sizes) = (read_pattern(entry, hosts)?, read_sizes(entry)?);
    let (load, duration) = (entry.read_optional(&LOAD)?, entry.read_optional(&DURATION)?);
    let start = entry.read(&START)?;
    entry.finish()?;
    let (arrivals, offer) = match (load, duration) {
        (None, None) => (Arrivals::Round, None),
        (Some(_), Some(duration)) if start + duration > SimTime::LIMIT => {
            return Err(entry.error("duration", "ends beyond the limit of 100 years").remedy("lower it"));
        }
        (Some(load), Some(duration)) => {
            let links = if matches!(pattern, Pattern::Incast { receiver: Some(_), .. }) { 1.0 } else { hosts.into() };
            let offer = Offer { load: load * links / f64::from(hosts), from: start, until: start + duration };
            (Arrivals::Poisson { bytes: load * links * link * duration.as_secs_f64(), duration }, Some(offer))
        }
        (Some(_), None) => return Err(entry.error("load", "needs a duration").remedy("add duration = \"50 ms\"")),
        (None, Some(_)) => return Err(entry.error("duration", "needs a load").remedy("add load = 0.5")),
    };
    Ok((Generator { hosts, pattern, sizes, start, arrivals }, offer))
}

fn read_pattern(entry: &Section, hosts: u32) -> Result<Pattern> {
    let pattern = entry.read(&PATTERN)?;
    let Pattern::Incast { senders, .. } = pattern else {
        entry.disable(&[SENDERS.name(), RECEIVER.name()], "the pattern is not incast");
        return entry.given(&SENDERS).and_then(|_| entry.given(&RECEIVER)).map(|_| pattern);
    };
    let senders = entry.read_optional(&SENDERS)?.unwrap_or(senders.min(hosts - 1));
    if senders >= hosts {
        let cause = format_args!("there are only {} hosts besides the receiver", hosts - 1);
        return Err(entry.error("senders", cause).remedy("lower it, or raise cluster.nodes"));
    }
    match entry.read_optional(&RECEIVER)? {
        Some(host) if host >= hosts => {
            let cause = format_args!("{host} is not one of the {hosts} hosts");
            Err(entry.error("receiver", cause).remedy("number the hosts from 0"))
        }
        receiver => Ok(Pattern::Incast { senders, receiver: receiver.map(HostId) }),
    }
}

fn read_sizes(entry: &Section) -> Result<Sizes> {
    let text = entry.given(&SIZES)?.map_or_else(|| SIZES.default_value(), |given| given.value);
    let sizes = match (Sizes::named(&text), text.parse::<Bytes>()) {
        (Some(named), _) => named,
        (_, Ok(Bytes::ZERO)) => return Err(entry.error("sizes", "must be at least 1 B")),
        (_, Ok(bytes)) => Sizes::fixed(bytes),
        (None, Err(as_size)) => {
            let choices = "sizes are web-search, data-mining, one size such as 64 kB, or a file beside the scenario";
            let looks_like_size = text.starts_with(char::is_numeric) && text.ends_with(['b', 'k', 'K', 'M', 'G']);
            let path = match entry.path(&SIZES) {
                Err(_) if looks_like_size => return Err(entry.error("sizes", as_size)),
                path => path.map_err(|error| error.remedy(choices))?,
            };
            return Sizes::read(&path.expect("the key is given, and is not empty"));
        }
    };
    entry.read(&SIZES).map(|_| sizes)
}

/// A host's bytes a second. Where a graph file gives hosts speeds of their own, it is the mean of each one's fastest.
fn host_link(network: &NetworkSettings) -> f64 {
    let built = matches!(network.shape, Shape::Graph(_)).then(|| Topologies::default().build(network).ok()).flatten();
    let Some(topology) = built else { return network.host_link.0 };
    let mut fastest = vec![0.0_f64; topology.graph().hosts().len()];
    for link in topology.graph().links() {
        if let Vertex::Host(host) = link.from {
            fastest[host.index()] = fastest[host.index()].max(link.rate.0);
        }
    }
    fastest.iter().sum::<f64>() / fastest.len() as f64
}

/// What the busiest uplinks get, as a share of what they carry, if every host sends at full speed to all the others.
fn load_on_uplinks(network: &NetworkSettings) -> f64 {
    let hosts = network.host_count();
    let leaving =
        |racks| f64::from(hosts - network.racks.iter().take(racks).sum::<u32>()) / f64::from(hosts.max(2) - 1);
    let under_uplinks = match network.shape {
        Shape::FatTree { racks_per_pod, .. } => racks_per_pod as usize,
        _ => 1,
    };
    let Some(intact) = network.oversubscription() else { return 0.0 };
    let built = (!network.failed_links.is_empty()).then(|| Topologies::default().build(network).ok()).flatten();
    let left = built.and_then(|it| oversubscription_of_racks(it.graph(), &network.failed_links).ok());
    (intact * leaving(under_uplinks)).max(left.unwrap_or(0.0) * leaving(1))
}

/// Past what the links carry, completion times measure the traffic's duration more than the network.
fn warn_of_overload(offers: &[(&Section, Offer)], network: &NetworkSettings) {
    let on_uplinks = if offers.is_empty() { 0.0 } else { load_on_uplinks(network) };
    let (factor, links) = if on_uplinks > 1.0 { (on_uplinks, "the uplinks") } else { (1.0, "the hosts' links") };
    for (entry, offer) in offers {
        let meanwhile = offers.iter().filter(|(_, other)| (other.from..other.until).contains(&offer.from));
        let load = factor * meanwhile.map(|(_, other)| other.load).sum::<f64>();
        if load > 1.005 {
            let message = format_args!(
                "the traffic offers {links} {:.0}% of what they carry, so completion times grow with its duration",
                load * 100.0
            );
            return entry.record.warn(entry.source_of("load"), message);
        }
    }
}

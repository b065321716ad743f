//! Cores, disks and links: how busy they were, and how many of them were full.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::racks::{Places, Racks};
use super::timeline::{Row, Timeline};
use super::{FULL, Pressure, Resource, share};
use crate::hadoop::{Cluster, SiteWork};
use crate::network::{Link, Vertex};
use crate::simulation::SeriesRow;
use crate::simulation::series::MOST_ROWS;
use crate::units::{SimTime, SiteId};

/// Parts that work passes through side by side. The directions of links are apart, since one is enough to hold a flow.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Bank {
    Cores,
    Disks,
    FromHosts,
    ToHosts,
    FromRacks,
    ToRacks,
    AboveRacks,
}

const BANKS: [Resource; 7] = {
    use Resource::*;
    [Cores, Disks, HostLinks, HostLinks, Uplinks, Uplinks, Uplinks]
};

/// The columns of a bank, in seconds times size: its work, its parts that did any, and those that were full.
const BUSY: usize = 0;
const ACTIVE: usize = 1;
const SATURATED: usize = 2;
const COLUMNS: usize = 3;

/// A node's cores, a disk, or one direction of a link.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Part {
    bank: Bank,
    /// The work that it can do in a second.
    speed: f64,
    /// The fewest tasks that can fill it.
    size: f64,
}

const DISK: Part = Part { bank: Bank::Disks, speed: 1.0, size: 1.0 };

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Hardware {
    /// For each site, the end of its last interval and the work done by then.
    latest: Vec<(SimTime, SiteWork)>,
    /// For each site, its links with the columns of `racks` that they count in.
    links: Vec<Vec<(Part, SmallVec<[u16; 4]>)>>,
    /// The size of each bank.
    sizes: [f64; BANKS.len()],
    banks: Timeline,
    pub racks: Racks,
}

impl Hardware {
    pub fn new(cluster: &Cluster, shortest: SimTime) -> Self {
        let (racks, mut sizes) = (Racks::new(cluster.network.graph(), shortest), [0.0; BANKS.len()]);
        let sites = (0..cluster.site_count() as u32).map(SiteId);
        let describe = |link| {
            let columns = racks.places.columns(cluster.network.graph(), link).map(|column| column as u16);
            (link_part(cluster, &racks.places, link), columns.collect())
        };
        let links: Vec<Vec<_>> = sites.clone().map(|site| links(cluster, site).map(describe).collect()).collect();
        for (site, links) in sites.zip(&links) {
            let links = links.iter().map(|(part, _)| *part);
            let nodes = cores(cluster, site).chain(disks(cluster, site)).filter(|_| !cluster.jobs.is_empty());
            links.chain(nodes).for_each(|part| sizes[part.bank as usize] += part.size);
        }
        let banks = Timeline::new(shortest, MOST_ROWS, COLUMNS * BANKS.len());
        Self { latest: vec![Default::default(); cluster.site_count()], links, sizes, banks, racks }
    }

    pub fn add(&mut self, cluster: &Cluster, site: SiteId, end: SimTime, work: SiteWork) {
        let (start, before) = &self.latest[site.index()];
        let (seconds, sums, bytes) =
            ((end - *start).as_secs_f64(), self.banks.row_ending(end), self.racks.bytes.row_ending(end));
        let mut count = |part: Part, done: f64| {
            let (sums, busy) = (&mut sums[COLUMNS * part.bank as usize..], done / part.speed);
            sums[BUSY] += part.size * busy;
            sums[ACTIVE] += part.size * seconds;
            sums[SATURATED] += if busy >= FULL * seconds { part.size * seconds } else { 0.0 };
        };
        let nodes = since(&before.cores, &work.cores).zip(cores(cluster, site));
        let disks = since(&before.disks, &work.disks).map(|done| (done, DISK));
        nodes.chain(disks).filter(|(done, _)| *done > 0.0).for_each(|(done, part)| count(part, done));
        for ((part, columns), done) in self.links[site.index()].iter().zip(since(&before.links, &work.links)) {
            if done >= 0.5 {
                count(*part, done);
                columns.iter().for_each(|&column| bytes[usize::from(column)] += done);
            }
        }
        self.latest[site.index()] = (end, work);
    }

    /// Each figure of a resource is that of its worst bank.
    pub fn pressures(&self, series: &[SeriesRow], has_jobs: bool, end: SimTime) -> BTreeMap<Resource, Pressure> {
        let (rows, mut pressures) = (self.banks.rows(end), BTreeMap::<_, Pressure>::new());
        // An interval counts by the jobs in it, and with only flows if any of them ran.
        let weight = |row: &Row, counts: &SeriesRow| match has_jobs {
            true => counts.jobs_waiting + counts.jobs_running,
            false => f64::from(u8::from(row.sums.iter().any(|&sum| sum > 0.0))),
        };
        let whole = rows.clone().zip(series).map(|(row, counts)| weight(&row, counts)).sum();
        for (bank, (resource, size)) in BANKS.into_iter().zip(self.sizes).enumerate().filter(|(_, it)| it.1 > 0.0) {
            let mean = |row: &Row, column| row.mean(COLUMNS * bank + column);
            // A few tasks cannot fill a whole bank, so the full parts are set against those that could be.
            let in_play = |row: &Row, counts: &SeriesRow| match has_jobs {
                true => size.min(counts.maps_running + counts.reduces_running),
                false => mean(row, ACTIVE),
            };
            let full = |(row, counts)| weight(&row, counts) * share(mean(&row, SATURATED), in_play(&row, counts));
            let work = rows.clone().map(|row| row.sums[COLUMNS * bank + BUSY]).sum();
            let worst = pressures.entry(resource).or_default();
            worst.mean_use = worst.mean_use.max(share(work, size * end.as_secs_f64()));
            worst.peak_use = rows.clone().map(|row| share(mean(&row, BUSY), size)).fold(worst.peak_use, f64::max);
            worst.saturated = worst.saturated.max(share(rows.clone().zip(series).map(full).sum(), whole));
        }
        pressures
    }
}

/// What each part has done since an earlier reading, which at first is empty.
fn since<'a>(before: &'a [f64], now: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    now.iter().enumerate().map(|(part, total)| total - before.get(part).unwrap_or(&0.0))
}

fn cores<'a>(cluster: &'a Cluster, site: SiteId) -> impl Iterator<Item = Part> + 'a {
    let counts = cluster.network.graph().hosts_of(site).iter().map(|&host| f64::from(cluster.node(host).cores));
    counts.map(|cores| Part { bank: Bank::Cores, speed: cores, size: cores })
}

fn disks<'a>(cluster: &'a Cluster, site: SiteId) -> impl Iterator<Item = Part> + 'a {
    let count: u32 = cluster.network.graph().hosts_of(site).iter().map(|&host| cluster.node(host).disks).sum();
    std::iter::repeat_n(DISK, count as usize)
}

fn links<'a>(cluster: &'a Cluster, site: SiteId) -> impl Iterator<Item = &'a Link> {
    let graph = cluster.network.graph();
    graph.links_of(site).iter().map(|link| &graph.links()[link.index()])
}

fn link_part(cluster: &Cluster, places: &Places, link: &Link) -> Part {
    let bank = match (link.from, link.to, places.ends(cluster.network.graph(), link)) {
        (Vertex::Host(_), _, _) => Bank::FromHosts,
        (_, Vertex::Host(_), _) => Bank::ToHosts,
        (_, _, [Some(_), _]) => Bank::FromRacks,
        (_, _, [_, Some(_)]) => Bank::ToRacks,
        _ => Bank::AboveRacks,
    };
    Part { bank, speed: link.rate.0, size: (link.rate.0 / cluster.network.settings.host_link.0).max(1.0) }
}

//! How many tasks a full node ran at once, and the containers that would give just that.

use std::collections::BTreeMap;

use super::loads::{is_nearly_all, released};
use crate::stats::Sorted;
use crate::units::SimTime;

/// The kind of container that follows maps and reduces.
pub(super) const MASTER: usize = 2;
/// No more sizes than this are tried.
pub(super) const MOST_TRIES: usize = 4096;

/// A container on a host.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub host: u32,
    pub from: SimTime,
    pub until: SimTime,
    /// 0 for a map, 1 for a reduce, or [`MASTER`].
    pub kind: usize,
    /// Whether it is a task's first attempt. A later one may start late without having waited.
    pub is_first: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Crowd {
    /// The tasks on a node with no ApplicationMaster, if there was such a node.
    away: Option<u64>,
    /// Those beside an ApplicationMaster.
    home: u64,
}

impl Crowd {
    /// None unless tasks waited their turn. Of the hosts' peaks, the quantile `share` counts.
    pub fn of<'a>(spans: impl Iterator<Item = &'a Span>, nodes: usize, share: f64) -> Option<Self> {
        let (mut hosts, mut tasks) = (BTreeMap::<_, Vec<_>>::new(), 0);
        for span in spans.filter(|span| span.from < span.until) {
            let is_master = span.kind == MASTER;
            let changes = [(span.from, 1_i64, !is_master), (released(span.from, span.until), -1, !is_master)];
            hosts.entry(span.host).or_default().extend(changes);
            tasks += i64::from(span.is_first && !is_master);
        }
        let (used, mut room, mut peaks) = (hosts.len(), 0, [Vec::new(), Vec::new()]);
        for mut changes in hosts.into_values() {
            changes.sort_unstable();
            // The most tasks that ran beside no ApplicationMaster, beside one, and beside more.
            let (mut running, mut masters, mut most) = (0, 0, [None; 3]);
            for (_, change, is_task) in changes {
                *(if is_task { &mut running } else { &mut masters }) += change;
                if is_task && change > 0 {
                    let most = &mut most[masters.clamp(0, 2) as usize];
                    *most = Some(running).max(*most);
                }
            }
            match most.into_iter().flatten().max() {
                Some(most) => room += most,
                None => most[1] = Some(0),
            }
            peaks.iter_mut().zip(most).for_each(|(peaks, most)| peaks.extend(most.map(|most| most as f64)));
        }
        let [away, home] = peaks.map(|peaks| Some(Sorted::new(peaks)?.quantile(share).round() as u64));
        // An ApplicationMaster on a host that is not among the nodes took none of their room.
        let home = home.into_iter().chain(away).min()?;
        Some(Self { away, home }).filter(|crowd| tasks > room && crowd.most() > 0 && is_nearly_all(used, nodes))
    }

    pub fn most(self) -> u64 {
        self.away.unwrap_or(self.home)
    }

    /// By how many tasks these sizes would miss, on the other nodes and on the ApplicationMaster's.
    pub fn misses(self, memory: u64, task: u64, master: u64) -> (u64, u64) {
        let away = self.away.map_or(0, |away| away.abs_diff(memory / task));
        (away, self.home.abs_diff(memory.saturating_sub(master) / task))
    }

    /// The multiple of `step` that fills the nodes best and is nearest to the `usual` size.
    pub fn task_size(self, memory: u64, usual: u64, master: u64, step: u64) -> u64 {
        let room = if self.away.is_some() { memory } else { memory.saturating_sub(master) };
        let multiples = (room / (self.most() + 1) / step).max(1)..=room / self.most() / step + 1;
        let sizes = multiples.take(MOST_TRIES).map(|multiple| multiple * step).chain([usual]);
        let best = sizes.filter(|&size| size <= memory);
        best.min_by_key(|&size| (self.misses(memory, size, master), size.abs_diff(usual))).unwrap_or(step)
    }

    /// The same for the ApplicationMaster, beside tasks of that size.
    pub fn master_size(self, memory: u64, task: u64, usual: u64, step: u64) -> u64 {
        if self.misses(memory, task, usual).1 == 0 {
            return usual;
        }
        let least = (memory.saturating_sub((self.home + 1) * task) + 1).next_multiple_of(step);
        let most = memory.saturating_sub(self.home * task) / step * step;
        usual.clamp(least, most.max(least))
    }
}

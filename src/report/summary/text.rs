//! The summary as a few lines for people, with figures rounded for reading.

use std::fmt::{self, Display, Formatter};

use super::{EngineSummary, JobSummary, NetworkSummary, Resource, Results, Summary};
use crate::display::numbers::{binary_bytes, decimal_bytes, thousands};
use crate::display::plot::Unit;
use crate::display::words::count;
use crate::network::Spread;
use crate::simulation::FlowTimes;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        super::failures::write(f, &self.results)?;
        writeln!(f, "Simulated  {}", Unit::Seconds.format(self.results.simulated_s))?;
        if self.results.jobs.submitted > 0 {
            write_jobs(f, &self.results.jobs)?;
            super::tenants::write_waits(f, &self.results)?;
            write_tasks(f, &self.results)?;
        }
        super::tenants::write_cost(f, &self.results)?;
        write_network(f, &self.results.network)?;
        write_bottleneck(f, &self.results)?;
        write_engine(f, &self.engine)?;
        writeln!(f, "Digest     {}", self.results.digest)?;
        super::tenants::write_table(f, &self.results)?;
        super::projection::write_projections(f, &self.engine.projection)?;
        self.engine.profile.iter().try_for_each(|profile| write!(f, "\n{profile}"))
    }
}

fn write_bottleneck(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    if !results.causes.is_empty() {
        writeln!(f, "Bottleneck {}, of {} time", results.largest_causes(), results.whose())?;
        let mut notes = results.details().into_iter().chain([super::bottleneck::POINTER.into()]);
        return notes.try_for_each(|note| writeln!(f, "           {note}"));
    }
    let Some((resource, pressure)) = results.bottleneck.and_then(|it| results.saturation.get_key_value(&it)) else {
        return Ok(());
    };
    writeln!(f, "Bottleneck {resource}, for {:.0}% of the time", 100.0 * pressure.saturated)
}

fn write_jobs(f: &mut Formatter<'_>, jobs: &JobSummary) -> fmt::Result {
    write!(f, "Jobs       {} of {} succeeded", thousands(jobs.succeeded), thousands(jobs.submitted))?;
    write_mishaps(f, [(jobs.failed, "failed"), (jobs.killed, "killed")])?;
    if jobs.succeeded > 0 {
        let time = &jobs.duration_s;
        let [mean, median, p95, max] = [time.mean, time.p50, time.p95, time.max].map(|it| Unit::Seconds.format(it));
        writeln!(f, "Job time   mean {mean}, median {median}, 95% within {p95}, longest {max}")?;
    }
    Ok(())
}

fn write_tasks(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    let Results { tasks, bytes, mean_use, .. } = results;
    if let Some(spark) = &results.spark {
        let (applications, executors) = (count(spark.applications, "application"), count(spark.executors, "executor"));
        let (hours, busy) = (Unit::Number.format(spark.executor_core_s / 3600.0), 100.0 * spark.executor_use);
        writeln!(
            f,
            "Spark      {applications} on {executors}, which held {hours} core-hours and were {busy:.0}% busy"
        )?;
        spark.caution().iter().try_for_each(|caution| writeln!(f, "           {caution}"))?;
    }
    match results.spark {
        Some(_) => write!(f, "Tasks      {} succeeded", thousands(tasks.maps.saturating_add(tasks.reduces)))?,
        None => write!(f, "Tasks      {}, {}", count(tasks.maps, "map"), count(tasks.reduces, "reduce"))?,
    }
    write_mishaps(f, [(tasks.failed, "failed"), (tasks.killed, "killed")])?;
    // Maps that are drawn from a traffic model have no locality.
    let placed = tasks.node_local + tasks.rack_local + tasks.off_rack;
    if bytes.input > 0 && placed > 0 {
        let [node, rack, other] = [tasks.node_local, tasks.rack_local, tasks.off_rack].map(|n| percent(n, placed));
        let readers = if results.spark.is_some() { "tasks that read HDFS" } else { "maps" };
        writeln!(f, "Locality   {node:.1}% of {readers} node-local, {rack:.1}% rack-local, {other:.1}% off-rack")?;
    }
    let [input, shuffle, output] = [bytes.input, bytes.shuffle, bytes.output].map(decimal_bytes);
    writeln!(f, "Data       {input} input, {shuffle} shuffle, {output} output")?;
    let [cores, memory, disks] = [mean_use.cores, mean_use.memory, mean_use.disks].map(|share| 100.0 * share);
    write!(f, "Mean use   {cores:.1}% of cores, {memory:.1}% of memory, {disks:.1}% of disks")?;
    if let Some(vcores) = results.saturation.get(&Resource::Vcores) {
        write!(f, ", {:.1}% of vcores", 100.0 * vcores.mean_use)?;
    }
    writeln!(f)
}

/// Ends a line with those of the counts that are not zero.
fn write_mishaps(f: &mut Formatter<'_>, counts: [(u64, &str); 2]) -> fmt::Result {
    for (count, fate) in counts.into_iter().filter(|(count, _)| *count > 0) {
        write!(f, ", {} {fate}", thousands(count))?;
    }
    writeln!(f)
}

fn write_network(f: &mut Formatter<'_>, network: &NetworkSummary) -> fmt::Result {
    let bytes = &network.bytes;
    let total =
        [bytes.hdfs_read, bytes.shuffle, bytes.hdfs_write, bytes.other].into_iter().fold(0, u64::saturating_add);
    write!(f, "Network    {} in {}", decimal_bytes(total), count(network.flows, "flow"))?;
    if total > 0 {
        let (across, megabits) = (percent(network.cross_rack_bytes, total), network.mean_flow_throughput_bps / 1e6);
        write!(f, ", {across:.1}% across racks, mean {megabits:.1} Mbit/s a flow")?;
    }
    writeln!(f)?;
    network.completion.iter().try_for_each(|completion| write_flow_times(f, &completion.all))?;
    if let Some(ratio) = network.oversubscription {
        writeln!(f, "Uplinks    oversubscription {} to 1", Unit::Number.format(ratio))?;
    }
    let Some(packets) = &network.packets else { return Ok(()) };
    let (sent, dropped) = (thousands(packets.packets_sent), thousands(packets.packets_dropped));
    write!(f, "Packets    {sent} sent, {dropped} dropped ({:.3}%)", 100.0 * packets.loss_rate)?;
    if let Some(reordered) = packets.packets_reordered.filter(|&reordered| reordered > 0) {
        write!(f, ", {} reordered", thousands(reordered))?;
    }
    let (marked, resent) = (thousands(packets.packets_marked), thousands(packets.retransmissions));
    writeln!(f, ", {marked} marked, {resent} sent again, {}", count(packets.timeouts, "timeout"))
}

fn write_flow_times(f: &mut Formatter<'_>, times: &FlowTimes) -> fmt::Result {
    let in_words = |spread: &Spread, unit: Unit| {
        let [mean, median, p99] = [spread.mean, spread.p50, spread.p99].map(|it| unit.format(it));
        format!("mean {mean}, median {median}, 99% within {p99}")
    };
    if times.flows > 0 {
        writeln!(f, "Flow time  {}", in_words(&times.completion_s, Unit::Seconds))?;
        writeln!(f, "  slowdown {}", in_words(&times.slowdown, Unit::Number))?;
    }
    let Some(coflows) = &times.coflows else { return Ok(()) };
    writeln!(f, "Coflows    {}: {}", thousands(coflows.count), in_words(&coflows.completion_s, Unit::Seconds))
}

fn write_engine(f: &mut Formatter<'_>, engine: &EngineSummary) -> fmt::Result {
    let (threads, events) = (count(engine.threads as u64, "thread"), count(engine.events_committed, "event"));
    write!(f, "Engine     {} on {threads}: {events} in {}", engine.name, Unit::Seconds.format(engine.wall_s))?;
    if engine.events_rolled_back > 0 {
        write!(f, ", {} rolled back", thousands(engine.events_rolled_back))?;
    }
    if engine.peak_memory_bytes > 0 {
        write!(f, ", {} of memory", binary_bytes(engine.peak_memory_bytes))?;
    }
    writeln!(f)
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

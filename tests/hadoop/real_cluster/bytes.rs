//! Spills, local bytes and bytes on the wire. A job comes from the history of its first run, and flags make the others.

use std::path::Path;

use howdah::simulation::FlowKind;

use super::{Figures, RealJob, answers, mean, on_many_seeds, real_jobs, repeating};
use crate::flags::run_with;
use crate::support::Ran;

/// The fewest and the most spills of any map. No result counts them, but with a combiner that leaves nothing when it
/// runs again, only the maps with under `minspills` spills have output.
fn spills(history: &Path, flags: &str) -> [u64; 2] {
    let shuffled = |minspills: u64| {
        let probe = "workload.overrides=workload.recombine workload.recombine=0 mapreduce.map.combine.minspills";
        run_with(&repeating(history), &format!("{flags} {probe}={minspills}")).records.jobs[0].bytes.shuffle.0
    };
    let all = shuffled(100);
    [1, all].map(|bytes| (1..100).find(|spills| shuffled(spills + 1) >= bytes).unwrap())
}

/// Compares `history`, changed by `flags`, with repeats of a real run.
fn compare(figures: &mut Figures, history: &Path, flags: &str, real: &[&RealJob]) {
    if !real[0].reduces.spans_ms.is_empty() {
        let logged = real.iter().flat_map(|job| job.maps.spills.iter().copied());
        let [logged, spills] = [[logged.clone().min().unwrap(), logged.max().unwrap()], spills(history, flags)];
        figures.note(logged == spills, format!("{}, spills: {logged:?} / {spills:?}", real[0].run));
    }
    let simulated = on_many_seeds(&repeating(history), flags);
    let mut megabytes = |share, what: &str, of_real: &dyn Fn(&RealJob) -> u64, of_simulated: &dyn Fn(&Ran) -> u64| {
        let means = [mean(real, |job| of_real(job) as f64), mean(&simulated, |ran| of_simulated(ran) as f64)];
        figures.within(share, &format!("{}, {what}, MB", real[0].run), means[0] / 1e6, means[1] / 1e6);
    };
    let local = |job: &RealJob| job.total(|it| it.file_bytes_read + it.file_bytes_written);
    let counted = |ran: &Ran| ran.records.jobs[0].bytes;
    megabytes(0.03, "local", &local, &|ran| (counted(ran).local_read + counted(ran).local_written).0);
    megabytes(0.03, "fetched", &|job| job.reduces.reduce_shuffle_bytes, &|ran| counted(ran).shuffle.0);
    if real[0].wire.is_some() {
        let [written, shuffled] = [FlowKind::HdfsWrite, FlowKind::Shuffle];
        megabytes(0.05, "written on the wire", &|job| job.wire.unwrap().written, &|ran| ran.traffic(written));
        megabytes(0.05, "shuffled on the wire", &|job| job.wire.unwrap().shuffled, &|ran| ran.traffic(shuffled));
    }
}

fn assert_predicts(plan: &str, settings: [(&str, &str); 3]) {
    let (real, mut figures) = (real_jobs(&answers(plan)), Figures::default());
    let history = answers(plan).join(format!("{plan}-{}-1.jhist.gz", settings[0].0));
    for (name, flags) in settings {
        let repeats: Vec<_> = real.iter().filter(|job| job.run.starts_with(&format!("{plan}-{name}-"))).collect();
        compare(&mut figures, &history, flags, &repeats);
    }
    figures.assert_met();
}

#[test]
fn terasort_moves_hadoops_bytes_under_other_sort_buffers_and_replications() {
    let several_passes = "mapreduce.task.io.sort.mb=1 dfs.replication=1 mapreduce.task.io.sort.factor=4 \
        mapreduce.reduce.shuffle.input.buffer.percent=0.008";
    let one_spill = "mapreduce.task.io.sort.mb=8 dfs.replication=2";
    assert_predicts("terasort", [("2mb", ""), ("8mb", one_spill), ("1mb", several_passes)]);
}

#[test]
fn wordcount_moves_hadoops_bytes_under_other_sort_buffers_and_replications() {
    let three_spills = "mapreduce.task.io.sort.mb=3 dfs.replication=2";
    let one_spill = "mapreduce.task.io.sort.mb=16 dfs.replication=1";
    assert_predicts("wordcount", [("1mb", ""), ("3mb", three_spills), ("16mb", one_spill)]);
}

#[test]
fn a_map_only_and_an_iterative_job_move_the_bytes_of_their_histories() {
    let (folder, mut figures) = (answers("others"), Figures::default());
    for job in real_jobs(&folder) {
        compare(&mut figures, &folder.join(format!("{}.jhist.gz", job.run)), "", &[&job]);
    }
    figures.assert_met();
}

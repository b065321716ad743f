//! Checkpoints through the library, which can stop a run at a known place.

use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;

use howdah::engine::{Engine, TimeWarp};
use howdah::report::{EarlierRun, Notice, ResultFolder, Resumable, Summary, Watcher};
use howdah::scenario::{self, Loaded, Overrides, Plugins};
use howdah::simulation::{Progress, Recording, Simulation};
use howdah::{Error, Result};

use crate::sandbox::Sandbox;

/// Keeps the notices, and stops the run at its first chance if it is to stop.
#[derive(Default)]
struct Log {
    stops: bool,
    notices: Vec<Notice>,
}

impl Log {
    fn stopping() -> Self {
        Self { stops: true, ..Self::default() }
    }

    fn text(&self) -> String {
        self.notices.iter().map(|notice| format!("{notice}\n")).collect()
    }
}

impl Watcher for Log {
    fn progress(&mut self, _: &Progress) -> ControlFlow<()> {
        if self.stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn notice(&mut self, notice: &Notice) {
        self.notices.push(notice.clone());
    }
}

/// A sandbox with the results of a few thousand events in `unbroken`, and their scenario.
fn prepared() -> (Sandbox, Loaded) {
    let sandbox = Sandbox::new();
    let rows = (0..24).map(|job| format!("job{job}\t{}\t60\t1e9\t1e9\t5e8\n", 60 * job));
    sandbox.write("day.tsv", rows.collect::<String>());
    sandbox.succeeds("run small.toml --out unbroken --record tasks,flows,links,stages");
    let loaded = scenario::load(&sandbox.path("small.toml"), &Overrides::default()).unwrap();
    (sandbox, loaded)
}

fn run(resumable: Result<Resumable>, loaded: &Loaded, engine: &Engine, log: &mut Log) -> Result<Summary> {
    resumable?.run(&Simulation::new(&loaded.scenario)?, engine, log)
}

fn resume(sandbox: &Sandbox, engine: &Engine, log: &mut Log) -> Result<Summary> {
    let EarlierRun::Stopped(stopped) = EarlierRun::in_folder(&sandbox.path("results"))? else { panic!("no run") };
    let loaded = stopped.load(&Plugins::default())?;
    run(Resumable::resume(&loaded, *stopped), &loaded, engine, log)
}

/// Leaves a run in `results` that has been stopped so many times, and gives the notice of each stop.
fn stop(sandbox: &Sandbox, loaded: &Loaded, times: usize) -> Vec<Notice> {
    let folder =
        ResultFolder::claim(&sandbox.path("results"), &loaded.resolved_toml, Recording::ALL, &[], true).unwrap();
    let mut log = Log::stopping();
    let first = run(Resumable::in_folder(loaded, folder), loaded, &Engine::Sequential, &mut log);
    let later = (1..times).map(|_| resume(sandbox, &Engine::Sequential, &mut log));
    assert!([first].into_iter().chain(later).all(|ending| matches!(ending, Err(Error::Interrupted))));
    log.notices.into_iter().filter(|notice| matches!(notice, Notice::Saved { .. })).collect()
}

fn checkpoint(sandbox: &Sandbox, number: u32) -> PathBuf {
    sandbox.path(&format!("results/checkpoint-{number:06}.howdah"))
}

fn edit(path: PathBuf, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(&path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn finish(sandbox: &Sandbox) -> Log {
    let mut log = Log::default();
    resume(sandbox, &Engine::Sequential, &mut log).unwrap();
    assert!(sandbox.results("results") == sandbox.results("unbroken"));
    log
}

#[test]
fn a_run_stopped_amid_rollbacks_goes_on_with_any_number_of_threads() {
    let (sandbox, loaded) = prepared();
    stop(&sandbox, &loaded, 1);
    for threads in 1..=4 {
        let reckless = Engine::TimeWarp(TimeWarp::new(threads).with_fixed_lead(100).interleaved(1));
        for engine in [reckless, Engine::Sequential] {
            assert!(matches!(resume(&sandbox, &engine, &mut Log::stopping()), Err(Error::Interrupted)));
        }
    }
    let kept: Vec<_> = (0..=9).filter(|&number| checkpoint(&sandbox, number).exists()).collect();
    assert_eq!(kept, [0, 8, 9]);
    assert!(matches!(finish(&sandbox).notices[..], [Notice::Resumed { .. }]));
    // The sequential engine finished the run, so these are from before.
    assert!(Summary::read(&sandbox.path("results/summary.json")).unwrap().engine.gvt_rounds > 0);
}

/// Stops and resumes a scenario again and again to its end, on each engine in turn. Gives the number of events.
fn events_of_a_run_that_ends_as_an_unbroken_one(toml: &str) -> u64 {
    let sandbox = Sandbox::new();
    sandbox.write("own.toml", toml);
    sandbox.succeeds("run own.toml --out unbroken --record tasks,flows,links,stages");
    stop(&sandbox, &scenario::load(&sandbox.path("own.toml"), &Overrides::default()).unwrap(), 1);
    let reckless =
        |round: usize| Engine::TimeWarp(TimeWarp::new(round % 5 + 1).with_fixed_lead(100).interleaved(round as u64));
    let engines = (0..).flat_map(|round| [reckless(round), Engine::Sequential]);
    let endings = engines.map(|engine| resume(&sandbox, &engine, &mut Log::stopping()));
    let stops = endings.take_while(|ending| matches!(ending, Err(Error::Interrupted))).count();
    assert!(sandbox.results("results") == sandbox.results("unbroken"), "{toml}");
    assert!(stops >= 10, "{stops} stops of {toml}");
    let events = |folder| Summary::read(&sandbox.path(folder).join("summary.json")).unwrap().engine.events_committed;
    assert_eq!(events("results"), events("unbroken"), "{toml}");
    events("results")
}

#[test]
fn a_cluster_with_failures_is_saved_whole_under_every_policy() {
    for (policy, resources) in [("fifo", "slots"), ("fair", "containers"), ("capacity", "containers")] {
        events_of_a_run_that_ends_as_an_unbroken_one(&format!(
            "cluster = {{ nodes = 12, resources = '{resources}' }}
             network.hosts_per_rack = 3
             scheduler.policy = '{policy}'
             failures = {{ attempt_failure = 0.05, loss = [{{ node = 4, at = '20 s' }}] }}
             workload.job = [{{ name = 'a', input = '4 GiB', shuffle = '4 GiB', output = '1 GiB', reduces = 70 }},
                             {{ name = 'b', submit = '30 s', input = '1 GiB', shuffle = '1 GiB', reduces = 2 }}]"
        ));
    }
}

#[test]
fn drivers_and_executors_are_saved_whole() {
    events_of_a_run_that_ends_as_an_unbroken_one(
        "cluster = { nodes = 12, memory = '4 GiB' }
         network.hosts_per_rack = 3
         failures = { attempt_failure = 0.02, loss = [{ node = 4, at = '60 s' }] }
         hadoop = { 'spark.dynamicAllocation.enabled' = true, 'spark.speculation' = true }
         workload.job = [{ name = 'a', input = '1 GiB', shuffle = '1 GiB', reduces = 2 }]
         workload.spark = [{ stage = [{ input = '4 GiB', tasks = 300, shuffle = '1 GiB', task_time = '2 s' },
                                      { tasks = 1000, output = '1 GiB', task_time = '3 s' }] }]",
    );
}

#[test]
fn packets_in_flight_are_saved_too() {
    let events = events_of_a_run_that_ends_as_an_unbroken_one(
        "cluster.nodes = 6
         network = { model = 'packet', hosts_per_rack = 2, host_link = '1 Mbit/s', transport = 'dctcp', queue = 'red', \
                     red_min_packets = 3, random_loss = 0.01 }
         workload.job = [{ name = 'a', maps = 4, input = '2 MB', shuffle = '2 MB', output = '2 MB', reduces = 2 }]",
    );
    assert!(events > 10_000, "{events}");
}

#[test]
fn a_torn_checkpoint_falls_back_to_the_one_before() {
    let (sandbox, loaded) = prepared();
    let tears: [fn(&mut Vec<u8>); 6] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(100),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| bytes.fill(0),
        |bytes| bytes[200] ^= 1,
        |bytes| *bytes.iter_mut().nth_back(500).unwrap() ^= 1,
    ];
    for tear in tears {
        let Notice::Saved { time, events } = stop(&sandbox, &loaded, 3)[1] else { unreachable!() };
        edit(checkpoint(&sandbox, 3), tear);
        let log = finish(&sandbox);
        assert!(log.text().contains("checkpoint-000003.howdah cannot be used"), "{}", log.text());
        assert_eq!(log.notices[1..], [Notice::Resumed { time, events }]);
    }
}

#[test]
fn with_no_usable_state_the_run_is_made_again_from_a_header() {
    let (sandbox, loaded) = prepared();
    stop(&sandbox, &loaded, 2);
    (1..=2).for_each(|number| edit(checkpoint(&sandbox, number), Vec::clear));
    assert_eq!(finish(&sandbox).notices.last(), Some(&Notice::Restarted));

    stop(&sandbox, &loaded, 2);
    edit(sandbox.path("results/.howdah-partial/flows.csv"), |rows| rows[100] ^= 1);
    let log = finish(&sandbox);
    assert!(log.text().contains("flows.csv") && log.notices.last() == Some(&Notice::Restarted), "{}", log.text());

    // The command is another program than this test.
    stop(&sandbox, &loaded, 2);
    let said = sandbox.succeeds("run --resume results").stderr;
    assert!(said.contains("another build") && said.contains("starts again"), "{said}");
    assert!(sandbox.results("results") == sandbox.results("unbroken"));

    stop(&sandbox, &loaded, 1);
    (0..=1).for_each(|number| edit(checkpoint(&sandbox, number), Vec::clear));
    sandbox.refuses("run --resume results", &["every checkpoint", "damaged"]);
}

#[cfg(unix)]
#[test]
fn each_build_keeps_its_checkpoints_and_rows_until_one_finishes() {
    let sandbox = Sandbox::new();
    let rows = (0..100).map(|job| format!("job{job}\t{}\t40\t2e9\t1e9\t5e8\n", 40 * job));
    sandbox.write("day.tsv", rows.collect::<String>());
    sandbox.succeeds("run small.toml --out unbroken --record tasks,flows,links,stages");
    let loaded = scenario::load(&sandbox.path("small.toml"), &Overrides::default()).unwrap();
    let Notice::Saved { time, events } = stop(&sandbox, &loaded, 2)[1] else { unreachable!() };
    let first_builds = || (sandbox.results("results/.howdah-partial"), fs::read(checkpoint(&sandbox, 2)).unwrap());
    let before = first_builds();

    // The command is another program than this test.
    let mut other = crate::running::Running::start(&sandbox, "run --resume results");
    let has_begun = |name: &String| sandbox.path(&format!("results/{name}/checkpoint-000000.howdah")).exists();
    assert!(other.lasts_until(|| sandbox.names("results").iter().any(has_begun)));
    assert_eq!(other.stop("TERM"), Some(1));
    assert!(first_builds() == before);

    let mut log = Log::stopping();
    assert!(matches!(resume(&sandbox, &Engine::Sequential, &mut log), Err(Error::Interrupted)));
    assert_eq!(log.notices[0], Notice::Resumed { time, events });
    let said = sandbox.succeeds("run --resume results").stderr;
    assert!(said.contains("Resuming at"), "{said}");
    assert!(sandbox.results("results") == sandbox.results("unbroken"));
}

#[test]
fn a_checkpoint_that_cannot_be_written_leaves_the_earlier_ones() {
    let (sandbox, loaded) = prepared();
    let Notice::Saved { time, events } = stop(&sandbox, &loaded, 2)[1] else { unreachable!() };
    fs::create_dir(checkpoint(&sandbox, 3)).unwrap();
    assert!(matches!(resume(&sandbox, &Engine::Sequential, &mut Log::stopping()), Err(Error::Io { .. })));
    fs::remove_dir(checkpoint(&sandbox, 3)).unwrap();
    assert!(checkpoint(&sandbox, 1).exists());
    assert_eq!(finish(&sandbox).notices, [Notice::Resumed { time, events }]);
}

#[test]
fn a_run_with_no_files_takes_up_only_its_own_checkpoints() {
    let (sandbox, loaded) = prepared();
    let scratch = sandbox.path("scratch");
    let go = |loaded, log: &mut Log| run(Resumable::in_scratch(loaded, &scratch), loaded, &Engine::Sequential, log);
    let unbroken = go(&loaded, &mut Log::default()).unwrap().results;
    let mut other = loaded.clone();
    let mut jobs = Vec::from_iter(&loaded.scenario.jobs);
    jobs[5].job.reduces += 1;
    other.scenario.jobs = jobs.into_iter().collect();

    for (earlier, start) in [(&loaded, "Resuming"), (&other, "starts again")] {
        for _ in 0..4 {
            assert!(matches!(go(earlier, &mut Log::stopping()), Err(Error::Interrupted)));
        }
        let mut log = Log::default();
        assert_eq!(go(&loaded, &mut log).unwrap().results, unbroken);
        assert!(log.text().contains(start), "{}", log.text());
        assert!(!scratch.exists());
    }
}

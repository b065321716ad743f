//! Capacity and Fair against the real ResourceManager of Hadoop 3.5.0, on generated cases.
//!
//! `answers/` holds what the harness in `tests/reference` said of each case, so these tests need no Java. After a change
//! to a generator, `HOWDAH_BLESS=1` asks Hadoop again about the cases that changed. `HOWDAH_SEED=N` asks it about other
//! cases, and keeps nothing. `HOWDAH_CASES=FOLDER` leaves each case there, with a scenario that `howdah run` takes.
//! `differences.txt` names the cases that are known to differ.

mod capacity_cases;
mod case;
mod compare;
mod dice;
mod fair_cases;
mod preemption_cases;
mod resource_cases;
mod site;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::case::{Answer, Case};
use self::compare::{Tally, answers_differ, compare};
use self::site::Purpose;

struct Suite {
    name: &'static str,
    generate: fn(u64, Purpose) -> Case,
    purpose: Purpose,
    count: u64,
}

const CAPACITY_MIXES: Suite =
    Suite { name: "capacity-mixes", generate: capacity_cases::generate, purpose: Purpose::Contention, count: 100 };
const FAIR_MIXES: Suite = Suite { name: "fair-mixes", generate: fair_cases::generate, ..CAPACITY_MIXES };
const CAPACITY_LEAVES: Suite =
    Suite { name: "capacity-leaves", generate: preemption_cases::within_a_leaf, count: 40, ..CAPACITY_MIXES };
const CAPACITY_MASTERS: Suite =
    Suite { name: "capacity-masters", generate: preemption_cases::of_masters, count: 20, ..CAPACITY_MIXES };
const GPU_MIXES: Suite = Suite { name: "gpu-mixes", generate: resource_cases::generate, count: 20, ..CAPACITY_MIXES };
const CAPACITY_FILES: Suite =
    Suite { name: "capacity-files", purpose: Purpose::Placement, count: 500, ..CAPACITY_MIXES };
const FAIR_FILES: Suite = Suite { name: "fair-files", generate: fair_cases::generate, ..CAPACITY_FILES };

/// The lines of `differences.txt`: a case, the kind of difference, and its cause.
fn known_differences() -> Vec<[String; 3]> {
    let text = fs::read_to_string("tests/schedulers/reference/differences.txt").unwrap();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| Vec::from_iter(line.splitn(3, ' ').map(String::from)).try_into().unwrap()).collect()
}

/// Asks the real ResourceManager about cases that have been written under `folder`.
fn ask_hadoop(cases: &[&Case], folder: &Path) -> Vec<Answer> {
    let mut harness = Command::new("scripts/reference.sh");
    harness.env("JDK_JAVA_OPTIONS", "-Xmx1g");
    let output = harness.args(["java", "yarn.Judge"]).args(cases.iter().map(|case| folder.join(&case.name))).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    lines.zip(cases).map(|(answer, case)| Answer { checksum: case.checksum(), ..answer.unwrap() }).collect()
}

impl Suite {
    /// Generates the first cases of a seed, and writes them under `folder`.
    fn cases(&self, seed: u64, count: u64, folder: &Path) -> Vec<Case> {
        let case = |number| {
            let seed = seed << 32 | u64::from(crc32fast::hash(format!("{}{number}", self.name).as_bytes()));
            let case = Case { name: format!("{}-{number}", self.name), ..(self.generate)(seed, self.purpose) };
            case.write(&folder.join(&case.name));
            case
        };
        (0..count).map(case).collect()
    }

    fn recorded(&self, cases: &[Case], folder: &Path) -> Vec<Answer> {
        let path = format!("tests/schedulers/reference/answers/{}.jsonl", self.name);
        let text = fs::read_to_string(&path).unwrap();
        let mut answers: Vec<Answer> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let place = |answers: &[Answer], case: &Case| {
            let checksum = case.checksum();
            answers.iter().position(|answer| answer.checksum == checksum)
        };
        let changed: Vec<_> = cases.iter().filter(|case| place(&answers, case).is_none()).collect();
        if !changed.is_empty() {
            assert!(std::env::var_os("HOWDAH_BLESS").is_some(), "{} has changed; set HOWDAH_BLESS=1", changed[0].name);
            answers.extend(ask_hadoop(&changed, folder));
        }
        let answers: Vec<_> = cases.iter().map(|case| answers.swap_remove(place(&answers, case).unwrap())).collect();
        if !changed.is_empty() {
            let lines: Vec<_> = answers.iter().map(|answer| serde_json::to_string(answer).unwrap() + "\n").collect();
            fs::write(path, lines.concat()).unwrap();
        }
        answers
    }

    /// Asserts that no recorded case differs but those that are known to.
    fn check(&self) -> Tally {
        let scratch = tempfile::tempdir().unwrap();
        let folder = std::env::var_os("HOWDAH_CASES").map_or(scratch.path().into(), PathBuf::from);
        let seed = std::env::var("HOWDAH_SEED").ok().map(|seed| seed.parse().unwrap());
        let cases = self.cases(seed.unwrap_or(0), self.count, &folder);
        let answers = match seed {
            Some(_) => ask_hadoop(&Vec::from_iter(&cases), &folder),
            None => self.recorded(&cases, &folder),
        };
        let (mut tally, mut differing) = (Tally::default(), BTreeMap::<String, BTreeSet<usize>>::new());
        for (number, (case, answer)) in cases.iter().zip(&answers).enumerate() {
            let differences = compare(case, answer, &folder.join(&case.name), &mut tally);
            for difference in differences {
                println!("{}: {difference}", case.name);
                differing.entry(difference.split(':').next().unwrap().into()).or_default().insert(number);
            }
        }
        println!("{}: these cases differ: {differing:?}. {tally:?}", self.name);
        let known = known_differences();
        for (kind, numbers) in differing.iter().filter(|_| seed.is_none()) {
            let is_known = |number: usize| known.iter().any(|[case, of, _]| *case == cases[number].name && of == kind);
            let new = Vec::from_iter(numbers.iter().filter(|&&number| !is_known(number)));
            assert!(new.is_empty(), "{kind}: {new:?}");
        }
        tally
    }
}

#[test]
fn capacity_runs_the_files_that_hadoop_accepts_and_places_each_job_in_hadoops_queue() {
    let tally = CAPACITY_FILES.check();
    assert!(tally.accepted > 300 && tally.placed > 1000 && tally.rejected > 100);
}

#[test]
fn fair_runs_the_files_that_hadoop_accepts_and_places_each_job_in_hadoops_queue() {
    let tally = FAIR_FILES.check();
    assert!(tally.accepted > 300 && tally.placed > 1000 && tally.rejected > 100);
}

#[test]
fn capacity_shares_a_contended_cluster_and_preempts_as_hadoop_does() {
    assert!(CAPACITY_MIXES.check().preempting > 10);
}

#[test]
fn fair_shares_a_contended_cluster_and_preempts_as_hadoop_does() {
    assert!(FAIR_MIXES.check().preempting > 10);
}

#[test]
fn capacity_preempts_within_a_leaf_as_hadoop_does() {
    assert!(CAPACITY_LEAVES.check().preempting > 20);
}

#[test]
fn capacity_preempts_application_masters_as_hadoop_does() {
    assert!(CAPACITY_MASTERS.check().preempting > 10);
}

#[test]
fn gpus_limit_what_a_node_runs_as_in_hadoop() {
    assert_eq!(GPU_MIXES.check().accepted, 20);
}

#[test]
fn howdah_agrees_on_another_seed_where_a_difference_is_put_down_to_chance() {
    let (folder, known, mut never) = (tempfile::tempdir().unwrap(), known_differences(), Vec::new());
    for suite in [CAPACITY_MIXES, FAIR_MIXES, CAPACITY_LEAVES, CAPACITY_MASTERS, GPU_MIXES] {
        let all = suite.cases(0, suite.count, folder.path());
        let answers = suite.recorded(&all, folder.path());
        for (mut case, answer) in all.into_iter().zip(answers) {
            if known.iter().any(|[name, _, cause]| *name == case.name && cause == "chance") {
                let agreeing = (2..10).filter(|&seed| {
                    case.script.seed = Some(seed);
                    compare(&case, &answer, &folder.path().join(&case.name), &mut Tally::default()).is_empty()
                });
                let agreeing = agreeing.count();
                println!("{}: agrees on {agreeing} of 8 other seeds", case.name);
                never.extend((agreeing == 0).then_some(case.name));
            }
        }
    }
    assert!(never.is_empty(), "{never:?}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn the_real_resource_manager_still_gives_the_recorded_answers() {
    let folder = tempfile::tempdir().unwrap();
    let (mut cases, mut recorded) = (Vec::new(), Vec::new());
    for (suite, count) in [(CAPACITY_MIXES, 3), (FAIR_MIXES, 3), (CAPACITY_FILES, 15), (FAIR_FILES, 15)] {
        let own = suite.cases(0, count, folder.path());
        recorded.extend(suite.recorded(&own, folder.path()));
        cases.extend(own);
    }
    let live = ask_hadoop(&Vec::from_iter(&cases), folder.path());
    assert_eq!(live.len(), cases.len());
    for ((case, live), recorded) in cases.iter().zip(live).zip(recorded) {
        let [queues, recorded_queues] = [&live, &recorded].map(|answer| {
            Vec::from_iter(answer.applications.iter().map(|it| (it.queue.clone(), it.limits, it.preempted.is_empty())))
        });
        assert_eq!((live.refusal.is_some(), queues), (recorded.refusal.is_some(), recorded_queues), "{}", case.name);
        let differences = |answer| compare(case, answer, &folder.path().join(&case.name), &mut Tally::default()).len();
        assert!(differences(&live) <= differences(&recorded), "{}", case.name);
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn hadoop_differs_from_itself_on_the_mixes_that_are_said_to_turn_on_the_order_of_heartbeats() {
    let (folder, known) = (tempfile::tempdir().unwrap(), known_differences());
    let (mut cases, mut recorded) = (Vec::new(), Vec::new());
    for suite in [CAPACITY_MIXES, FAIR_MIXES, CAPACITY_LEAVES, CAPACITY_MASTERS] {
        let all = suite.cases(0, suite.count, folder.path());
        let answers = suite.recorded(&all, folder.path());
        for (mut case, answer) in all.into_iter().zip(answers) {
            let mut causes = known.iter().filter(|[name, ..]| *name == case.name).map(|[.., cause]| cause);
            case.script.seed = causes.find_map(|cause| cause.strip_prefix("seed ")?.parse().ok());
            if case.script.seed.is_some() {
                case.write(&folder.path().join(&case.name));
                cases.push(case);
                recorded.push(answer);
            }
        }
    }
    let again = ask_hadoop(&Vec::from_iter(&cases), folder.path());
    assert!(!cases.is_empty() && again.len() == cases.len());
    for ((case, again), recorded) in cases.iter().zip(again).zip(recorded) {
        assert!(answers_differ(case, &recorded, &again), "{}", case.name);
    }
}

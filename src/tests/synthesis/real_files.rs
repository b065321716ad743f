//! Description and synthesis of public traces.

use std::collections::HashMap;

use super::{assert_alike, sizes};
use crate::tests::shared;
use crate::workload::describe::Sample;
use crate::workload::history::{self, Options, Outcome};
use crate::workload::synthesis::{Classes, Clustering, Likeness, Scaling};

#[test]
#[ignore = "needs ../shared"]
fn the_facebook_days_are_matched_for_ten_seeds_without_copying_their_jobs() {
    for (year, scaling) in [(2009, Scaling::Log), (2009, Scaling::Linear), (2010, Scaling::Log)] {
        let path = shared().join(format!("data/swim/FB-{year}_samples_24_times_1hr_0.tsv"));
        let trace = history::collect(&[path], Options::default()).unwrap().jobs;
        let mut repeats = HashMap::new();
        trace.iter().for_each(|job| *repeats.entry(sizes(job)).or_insert(0) += 1);
        let clustering = Clustering { scaling, ..Clustering::default() };
        let fitted = Classes::fit(&Sample::from_iter(&trace), clustering).unwrap();

        let (mut distance, mut error, mut equal) = (0.0, 0.0, 0.0);
        for seed in 1..=10 {
            let jobs: Vec<_> = fitted.classes.draw(seed).unwrap().collect();
            assert_eq!(jobs.len(), trace.len());
            let gaps = assert_alike(&trace, &jobs);
            // Some meet by chance: hundreds of the 2009 jobs read 62 bytes and write 1 GB to within a kilobyte.
            let share = |least| {
                let is_found = |job: &&_| repeats.get(&sizes(job)).is_some_and(|count| (1..=least).contains(count));
                jobs.iter().filter(is_found).count() as f64 / jobs.len() as f64
            };
            assert!(share(1) < 0.01 && share(usize::MAX) < 0.05, "{} {}", share(1), share(usize::MAX));
            (distance, error, equal) = (gaps.0.max(distance), gaps.1.max(error), share(usize::MAX).max(equal));
        }
        let (clusters, error, equal) = (fitted.clusters, 100.0 * error, 100.0 * equal);
        println!(
            "{year} {scaling:?}: {clusters} clusters, KS {distance:.3}, totals {error:.1}%, equal jobs {equal:.1}%"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_description_of_the_hive_runs_adds_up_to_their_table() {
    let folder = shared().join("data/history");
    let table = std::fs::read_to_string(folder.join("runs.tsv")).unwrap();
    let mut rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let rows: Vec<_> = rows.filter(|row| row[0].contains("q50-") || row[0].contains("q71-")).collect();
    let total = |name: &str| -> f64 {
        let place = header.iter().position(|title| *title == name).unwrap();
        rows.iter().map(|row| row[place].parse::<f64>().unwrap()).sum()
    };
    let paths: Vec<_> = rows.iter().map(|row| folder.join(row[0])).collect();
    let description = Sample::default().and_read(&paths, Options::default(), |_| ()).unwrap().0.describe().unwrap();
    assert_eq!(description.jobs, rows.len());
    assert_eq!(description.outcomes[&Outcome::Failed].jobs, 1);
    assert_eq!(description.tasks.maps.per_job.unwrap().total, total("maps"));
    assert_eq!(description.tasks.reduces.per_job.unwrap().total, total("reduces"));
    assert_eq!(description.nodes_per_job.unwrap().max, 4.0);
}

#[test]
#[ignore = "needs ../shared"]
fn histories_give_all_six_features_and_keep_their_tasks_and_times() {
    let trace =
        Sample::default().and_read(&[shared().join("data/history/rumen")], Options::default(), |_| ()).unwrap().0;
    let fitted = Classes::fit(&trace, Clustering::default()).unwrap();
    assert_eq!(fitted.features.len(), 6);
    let jobs: Vec<_> = fitted.classes.draw(1).unwrap().collect();
    let likenesses = Likeness::of(&trace, &Sample::from_iter(&jobs));
    assert_eq!(likenesses.len(), 7);
    for likeness in likenesses {
        assert!(likeness.distance < 0.1 && (likeness.means[1] / likeness.means[0] - 1.0).abs() < 0.1, "{likeness:?}");
    }
}

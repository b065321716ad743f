use howdah::engine::state::Step;
use howdah::hadoop::scheduler::{Admission, Choice, ClusterView, JobView, Offer, Policy};
use howdah::scenario::Plugins;
use howdah::units::{Bytes, JobId, SimTime};

use super::*;

#[test]
fn flags_win_over_a_job_over_the_scenario_over_xml_over_defaults() {
    let folder = folder(&[("mapred-site.xml", &xml(&[("io.sort.factor", "20")]))]);
    let (site, scenario) = ("[hadoop]\nconf_dir = '.'\n", "mapreduce.task.io.sort.factor = 30\n");
    let all = format!("{site}{scenario}{SORT}hadoop = {{ 'io.sort.factor' = 40 }}");
    let own = "workload.job.sort.hadoop.io.sort.factor=60";
    let cases: [(String, &[&str], u32, &str); 7] = [
        (SORT.into(), &[], 10, "default"),
        (format!("{site}{SORT}"), &[], 20, "mapred-site.xml:2"),
        (format!("{site}{scenario}{SORT}"), &[], 30, "s.toml:3"),
        (all.clone(), &[], 40, "s.toml:9"),
        (all.clone(), &["-Dio.sort.factor=50"], 50, "-D io.sort.factor=50"),
        (all.clone(), &["hadoop.io.sort.factor=55"], 55, "--set hadoop."),
        (all, &[own, "-Dio.sort.factor=50"], 60, "--set workload.job.sort"),
    ];
    for (toml, given, factor, place) in cases {
        let loaded = try_load(folder.path(), &toml, given).unwrap();
        assert_eq!(conf(&loaded).sort_factor, factor);
        let setting = loaded.settings.iter().rfind(|setting| setting.key.ends_with("io.sort.factor")).unwrap();
        assert!(setting.source.contains(place) && setting.value == factor.to_string(), "{setting:?}");
        assert_eq!(loaded.warnings, [""; 0]);
    }
}

#[test]
fn a_key_and_its_property_compete_by_the_same_ranks() {
    let site = xml(&[("mapred.tasktracker.map.tasks.maximum", "2")]);
    let slots = |loaded: Loaded| loaded.scenario.cluster.groups[0].map_slots;
    assert_eq!(slots(try_site(&[("mapred-site.xml", &site)], &[]).unwrap()), 2);
    assert_eq!(slots(try_site(&[("mapred-site.xml", &site)], &["cluster.map_slots=3"]).unwrap()), 3);
    let toml = format!("[cluster]\nmap_slots = 3\n{SORT}");
    assert_eq!(slots(load(&toml, &["-Dmapred.tasktracker.map.tasks.maximum=5"])), 5);
    let tied = load(&toml, &["-Dmapred.tasktracker.map.tasks.maximum=5", "cluster.map_slots=6"]);
    assert_warns(&tied, &["-D mapred.tasktracker", "overruled by `cluster.map_slots`"]);
    assert_eq!(slots(tied), 6);
}

#[test]
fn a_workload_wide_flag_wins_over_a_jobs_key_but_not_over_its_flag() {
    let toml = format!("[workload]\nskew = 1\n{SORT}skew = 2");
    let skew = |given: &[&str]| load(&toml, given).scenario.jobs.get(JobId(0)).job.profile.skew;
    assert_eq!(skew(&[]), 2.0);
    assert_eq!(skew(&["workload.skew=3"]), 3.0);
    assert_eq!(skew(&["workload.job.sort.skew=4", "workload.skew=3"]), 4.0);
}

#[test]
fn set_takes_values_with_or_without_quotes_and_names_with_dots() {
    for slice in ["network.slice=4MiB", "network.slice=\"4 MiB\"", "network.slice = 4194304"] {
        assert_eq!(load(SORT, &[slice]).scenario.network.slice, Bytes::mib(4));
    }
    let toml = "[[workload.job]]\nname = 'v1'\n[[workload.job]]\nname = 'v1.2'";
    let jobs = Vec::from_iter(&load(toml, &["workload.job.v1.2.reduces=8"]).scenario.jobs);
    assert_eq!((jobs[0].job.reduces, jobs[1].job.reduces), (0, 8));
}

#[test]
fn the_seed_flag_wins_and_may_be_any_64_bit_number() {
    let overrides = Overrides::default().with_seed(u64::MAX);
    let loaded = load_str(&format!("seed = 5\n{SORT}"), "s.toml", Path::new("."), &overrides).unwrap();
    assert_eq!(loaded.scenario.seed, u64::MAX);
    assert!(source(&loaded, "seed").starts_with("--seed"));
    assert_resolves(&loaded);
}

#[test]
fn paths_start_from_the_file_and_in_flags_from_the_working_folder() {
    let folder = folder(&[("é x/s.toml", "[workload]\nswim = '../day.tsv'"), ("day.tsv", "a\t0\t0\t1\t0\t0\n")]);
    let path = folder.path().join("é x/s.toml");
    let loaded = howdah::scenario::load(&path, &Overrides::default()).unwrap();
    assert_eq!(loaded.scenario.jobs.len(), 1);
    assert_resolves(&loaded);
    assert_refused(howdah::scenario::load(&path, &flags(&["workload.swim=../day.tsv"])), &["working folder"]);
    assert!(howdah::scenario::load(&path, &flags(&["workload.swim="])).unwrap().scenario.jobs.is_empty());
}

/// Turns every job away.
#[derive(serde::Serialize, serde::Deserialize)]
struct Closed;

impl howdah::engine::state::Rewind for Closed {
    fn rewind(&mut self, _: Step) {}
    fn commit(&mut self, _: Step) {}
}

impl Policy for Closed {
    fn submit(&mut self, _: Step, _: SimTime, _: &ClusterView, _: &JobView) -> Admission {
        Admission::Rejected
    }

    fn update(&mut self, _: Step, _: SimTime, _: &ClusterView, _: &JobView, _: &JobView) {}

    fn finish(&mut self, _: Step, _: SimTime, _: &ClusterView, _: &JobView) {}

    fn offer(&self, _: &mut Offer) -> Option<Choice> {
        None
    }
}

#[test]
fn a_registered_policy_is_accepted() {
    let overrides = flags(&["scheduler.policy=closed"]);
    assert_refused(load_str(SORT, "s.toml", Path::new("."), &overrides), &["closed", "fifo"]);
    let mut plugins = Plugins::default();
    plugins.policies.register("closed", |_| Closed);
    let overrides = overrides.with_plugins(&plugins);
    assert_eq!(load_str(SORT, "s.toml", Path::new("."), &overrides).unwrap().scenario.scheduler.policy, "closed");
}

#[test]
fn a_setting_without_effect_gets_a_warning() {
    let map_only = "workload.job.sort.reduces=0";
    let cases: [(&[&str], &str); 20] = [
        (&["network.uplink=1Gbps", "network.topology=star"], "a star is one rack"),
        (&["network.uplink=1Gbps", "cluster.nodes=10"], "one rack"),
        (&["network.buffer_packets=50"], "no packets"),
        (&["network.transport=dctcp"], "no packets"),
        (&["cluster.map_slots=2", "hadoop.version=3"], "containers"),
        (&["cluster.master_launch=1s"], "containers"),
        (&["cluster.skewed_nodes=0.5"], "not skewed"),
        (&["failures.slowdown=2"], "slow_nodes is 0"),
        (&["failures.repair=1h"], "no node is lost"),
        (&["workload.bytes_per_task=1GiB"], "trace"),
        (&["workload.compression=0.5"], "no job compresses"),
        (&["workload.job.sort.files=2", "workload.job.sort.maps=3"], "number of maps"),
        (&["workload.job.sort.skew=1", map_only], "no reduces"),
        (&["workload.job.sort.hadoop.io.sort.mb=50", map_only], "no reduces"),
        (&["workload.job.sort.hadoop.dfs.heartbeat.interval=1"], "whole cluster"),
        (&["-Dmapreduce.job.reduces=5", map_only], "stays map-only"),
        (&["-Dio.sort.mb=50", map_only], "no job has reduces"),
        (&["-Dmapreduce.map.memory.mb=2048"], "for containers"),
        (&["-Dmapreduce.job.ubertask.enable=true"], "not modelled"),
        (&["-Dmapreduce.job.reducers=5"], "did you mean `mapreduce.job.reduces`"),
    ];
    for (given, why) in cases {
        assert_warns(&load(SORT, given), &[given[0].trim_start_matches("-D"), "has no effect", why]);
    }
}

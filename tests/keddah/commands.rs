use howdah::traffic::Model;

use super::sandbox::Sandbox;
use super::*;

const JOB: &str =
    "[[workload.job]]\nname = 'payroll'\nuser = 'ana'\ninput = '1 GB'\nshuffle = '200 MB'\noutput = '200 MB'";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("real.toml", format!("{CLUSTER}{JOB}"));
    sandbox
}

#[test]
fn result_folders_give_the_same_model_as_simulating_their_scenario() {
    let sandbox = sandbox();
    for seed in 1..=3 {
        sandbox.succeeds(&format!("run real.toml --seed {seed} --record flows --out runs/{seed}"));
    }
    let settings = "--nodes 16 --replication 3 --block 128MiB --split 128MiB --output-replication 3";
    sandbox.succeeds(&format!("traffic fit runs {settings} --out read.toml --plot fit.svg"));
    sandbox.succeeds("traffic fit real.toml --runs 3 --out simulated.toml");
    assert_eq!(sandbox.read("read.toml"), sandbox.read("simulated.toml"));
    assert!(sandbox.read("fit.svg").contains("shuffle.size_mb"));

    let same = sandbox.succeeds("traffic validate runs --replay real.toml --runs 3 --json --plot v.svg").stdout;
    let same: serde_json::Value = serde_json::from_str(&same).unwrap();
    assert_eq!((&same["matches"], &same["curves"]["median"]["mape"]), (&true.into(), &0.0.into()));
    sandbox.write("replay.toml", format!("{CLUSTER}[[workload.keddah]]\nmodel = 'read.toml'\ninput = '3 GB'"));
    let other = sandbox.command("traffic validate runs --replay replay.toml --runs 3").output().unwrap();
    assert_eq!(other.status.code(), Some(1));
    assert!(String::from_utf8(other.stdout).unwrap().contains("The replay fails"));
}

#[test]
fn a_spark_applications_flows_are_fitted_ungathered_and_replay_with_their_bytes() {
    let sandbox = sandbox();
    let application = "[[workload.spark]]\nhadoop.'spark.executor.instances' = 16\n\
        stage = [{ input = '1 GB', shuffle = '400 MB' }, { tasks = 32, output = '200 MB' }]";
    sandbox.write("spark.toml", format!("{CLUSTER}{application}"));
    let real = sandbox.summary("spark.toml --set network.gather=off --record flows --out off");
    sandbox.succeeds("run spark.toml --record flows --out auto");
    assert!(sandbox.succeeds("traffic fit auto --nodes 16 --out auto.toml").stderr.contains("simulated again"));
    sandbox.succeeds("traffic fit off --nodes 16 --out off.toml");
    assert_eq!(sandbox.read("auto.toml"), sandbox.read("off.toml"));

    sandbox.write("replay.toml", format!("{CLUSTER}[[workload.keddah]]\nmodel = 'off.toml'"));
    let replayed = sandbox.summary("replay.toml");
    for kind in ["shuffle", "hdfs_write"] {
        let [real, replayed] = [&real, &replayed].map(|it| it["results"]["network"]["bytes"][kind].as_f64().unwrap());
        assert!((replayed / real - 1.0).abs() < 0.15, "{kind}: {replayed} for {real}");
    }
}

#[test]
fn a_model_names_no_host_user_or_job() {
    let sandbox = sandbox();
    let rows =
        (0..9).map(|n| format!("payroll,shuffle,10.9.8.{n},db.example.org,{}000,170000000{n},1700000020,ana\n", n + 1));
    sandbox.write("secret.csv", format!("job,kind,src,dst,bytes,start_s,finish_s,task\n{}", rows.collect::<String>()));
    sandbox.succeeds("traffic fit secret.csv --out m.toml --quantiles always");
    let model = sandbox.read("m.toml");
    assert!(
        ["payroll", "10.9.8", "example", "ana", "secret", "17000"].iter().all(|word| !model.contains(word)),
        "{model}"
    );
}

#[test]
fn entries_are_added_and_nothing_is_written_over_without_force() {
    let sandbox = sandbox();
    let fit = "traffic fit real.toml --runs 1 --out m.toml";
    sandbox.succeeds(&format!("{fit} --add"));
    sandbox.write("m.toml", sandbox.read("m.toml") + "# My note.");
    sandbox.refuses(fit, &["exists already"]);
    sandbox.refuses(&format!("{fit} --add"), &["has an entry for stage 1"]);
    sandbox.succeeds(&format!("{fit} --add -D dfs.replication=2"));
    assert!(sandbox.read("m.toml").contains("# My note."));
    sandbox.succeeds(&format!("{fit} --add --force"));
    assert_eq!(Model::read(&sandbox.path("m.toml")).unwrap().to_string().matches("[[entry]]").count(), 2);
    sandbox.refuses("traffic fit real.toml --out real.toml --force", &["also an input"]);
}

#[test]
fn runs_that_cannot_be_fitted_are_refused_with_the_cause() {
    let sandbox = sandbox();
    sandbox.write("untimed.csv", "kind,src,dst,bytes\nshuffle,a,b,9\n");
    sandbox.write("web.csv", "kind,src,dst,bytes,start_s,finish_s\nother,a,b,9,0,1\n");
    sandbox.write("long.csv", "kind,src,dst,bytes,start_s,finish_s\nshuffle,a,b,9,0,1700000000\n");
    sandbox.succeeds("run real.toml --out bare");
    sandbox.refuses("traffic fit untimed.csv", &["untimed.csv", "no times"]);
    sandbox.refuses("traffic fit web.csv", &["no HDFS or shuffle traffic"]);
    sandbox.write("local.csv", "kind,src,dst,bytes,start_s,finish_s\nshuffle,a,a,9,0,1\nshuffle,b,b,9,0,1\n");
    sandbox.refuses("traffic fit local.csv", &["leaves its host"]);
    sandbox.write("node.pcap", [0xd4, 0xc3, 0xb2, 0xa1, 2, 0, 4, 0]);
    sandbox.refuses("traffic fit node.pcap", &["packet capture", "traffic capture --out"]);
    sandbox.refuses("traffic fit bare", &["--record flows"]);
    sandbox.refuses("traffic fit real.toml --runs 1 --job sort", &["no job's name holds `sort`"]);
    sandbox.refuses("traffic validate long.csv --replay long.csv", &["too long"]);
}

#[test]
fn a_capture_of_one_host_is_fitted_with_a_warning() {
    let sandbox = sandbox();
    sandbox.write("one.csv", "kind,src,dst,bytes,start_s,finish_s\nshuffle,a,a,7000,0,1\nshuffle,a,a,7000,1,2\n");
    assert!(sandbox.succeeds("traffic fit one.csv --out m.toml").stderr.contains("is of one host"));
    sandbox.write("replay.toml", "[[workload.keddah]]\nmodel = 'm.toml'");
    assert_eq!(sandbox.summary("replay.toml --engine sequential")["results"]["network"]["bytes"]["shuffle"], 14_000);
}

#[test]
fn only_the_derived_models_are_labelled_so() {
    let sandbox = sandbox();
    for name in Model::builtin_names() {
        sandbox.write("job.toml", format!("{CLUSTER}[[workload.keddah]]\nmodel = '{name}'"));
        for command in ["check job.toml", "run job.toml --engine sequential"] {
            let label = format!("{name}: this model is derived, not measured");
            let stderr = sandbox.succeeds(command).stderr;
            assert_eq!(stderr.contains(&label), name != "terasort", "{name}");
            assert_eq!(stderr.contains("timing from TeraSort"), ["kmeans", "pagerank"].contains(&name), "{name}");
        }
    }
}

#[test]
fn set_reaches_an_entry_by_the_name_that_it_gets_by_default() {
    let sandbox = sandbox();
    sandbox.write("two.toml", format!("{CLUSTER}{}", "[[workload.keddah]]\nmodel = 'terasort'\n".repeat(2)));
    let flags = "--set workload.keddah.terasort.count=2 --set workload.keddah.keddah-2.count=3";
    sandbox.succeeds(&format!("run two.toml {flags} --engine sequential --out results"));
    let jobs = sandbox.read("results/jobs.csv");
    assert_eq!(["terasort-", "keddah-2-"].map(|name| jobs.matches(name).count()), [2, 3]);
}

#[test]
fn a_run_whose_fetches_were_gathered_gives_the_flows_that_hadoop_would_open() {
    let sandbox = sandbox();
    // Under Hadoop 1 each of the 70 × 30 pairs of a map and a reduce is a request.
    let job = "[[workload.job]]\nmaps = 70\nreduces = 30\nshuffle = '210 MB'";
    sandbox.write("pairs.toml", format!("cluster.nodes = 20\n{job}"));
    let outputs = ["auto", "off", "on"].map(|gather| {
        let run =
            sandbox.succeeds(&format!("run pairs.toml --set network.gather={gather} --record flows --out {gather}"));
        assert_eq!(run.stderr.contains("gathered shuffle fetches"), gather != "off", "{}", run.stderr);
        assert_eq!(run.stderr.contains("traffic export"), gather == "auto", "{}", run.stderr);
        let fit = sandbox.succeeds(&format!("traffic fit {gather}"));
        let export = sandbox.succeeds(&format!("traffic export {gather} --kind shuffle --out {gather}.csv"));
        for said in [&fit.stderr, &export.stderr] {
            assert_eq!(said.contains("--set network.gather=off"), gather == "on", "{said}");
            assert_eq!(said.contains("simulated again"), gather == "auto", "{said}");
        }
        (fit.stdout, sandbox.read(&format!("{gather}.csv")))
    });
    let [auto, off, on] = outputs.each_ref().map(|(_, list)| list.lines().count() - 1);
    // One pair in 20 is on one node.
    assert!(outputs[0] == outputs[1] && (1940..2050).contains(&auto) && on < off / 2, "{auto}, {off}, {on}");
}

//! How fast histories import on one core, and how memory follows the number of files: `cargo bench --bench import`.
//! After `--`, `mapreduce` or `spark` picks histories or event logs alone.
//!
//! The folders are links to the real files in `../shared/data`, so they come from the page cache. Each import
//! is a process of its own that reads a folder and writes the workload file. Its figures come from Linux's `/proc`.
//! The links are of the same few jobs, so the memory lacks the table that tells different jobs apart.

#[path = "../tests/import/avro.rs"]
mod avro;
#[allow(dead_code)]
mod timing;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use howdah::workload::history::{self, Options, Trace, Writer};
use tempfile::TempDir;

/// How much history a folder holds when it is timed.
const TIMED_BYTES: usize = 200_000_000;
/// The unit of processor time in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

fn main() {
    if let [_, flag, folder] = &Vec::from_iter(std::env::args())[..]
        && flag == "--import"
    {
        return import(Path::new(folder));
    }
    // A word after `--` picks one half.
    let is_wanted = |half: &str, other: &str| {
        let words = Vec::from_iter(std::env::args());
        words.iter().any(|word| word == half) || words.iter().all(|word| word != other)
    };
    if is_wanted("mapreduce", "spark") {
        speed();
        memory();
    }
    if is_wanted("spark", "mapreduce") {
        spark();
    }
}

fn speed() {
    let json = real("cs838-hive/q50-r10-a.jhist");
    let conf = real("cs838-hive/q50-r10-a.conf.xml");
    let binary = avro::to_binary(str::from_utf8(&json).expect("the history is text"));
    let packed = real("rumen/19-jobs.trace.json.gz");
    let rumen = unzip(&packed);
    let text = unzip(&real("text/4-jobs.log.gz"));
    let cases = [
        ("Avro-Json", &json, None, json.len()),
        ("Avro-Json with conf.xml", &json, Some(&conf), json.len()),
        ("Avro-Binary", &binary, None, binary.len()),
        ("Avro-Binary with conf.xml", &binary, Some(&conf), binary.len()),
        ("Text", &text, None, text.len()),
        ("Rumen", &rumen, None, rumen.len()),
        ("Rumen, gzip", &packed, None, rumen.len()),
    ];
    println!("MB of uncompressed history for each second of processor time; a conf.xml adds time but no MB");
    for (name, history, conf, size) in cases {
        print_rate(name, history, conf.map(Vec::as_slice), size);
    }
}

fn print_rate(name: &str, history: &[u8], conf: Option<&[u8]>, size: usize) {
    let copies = TIMED_BYTES.div_ceil(size);
    let folder = Folder::new(history, conf, copies);
    let rates = (0..3).map(|_| (copies * size) as f64 / 1e6 / folder.import().0);
    println!("  {name:28}{}", timing::spread(rates));
}

fn spark() {
    let (old, new) =
        (real("../spark/azure-q26/clusterA-e04-a.gz"), real("../spark/variety/dataproc-tpcds-q72-aqe.zstd"));
    let (plain_old, plain_new) = (unzip(&old), unpack_zstd(&new));
    println!("MB of uncompressed events for each second of processor time");
    for (name, log, size) in [
        ("Spark 1.6", &plain_old, plain_old.len()),
        ("Spark 1.6, gzip", &old, plain_old.len()),
        ("Spark 3.5", &plain_new, plain_new.len()),
        ("Spark 3.5, zstd", &new, plain_new.len()),
    ] {
        print_rate(name, log, None, size);
    }
    println!("Peak memory in MB");
    for (log, copies) in [(&plain_old, 1), (&plain_old, 10), (&plain_old, 100), (&plain_new, 1), (&plain_new, 4)] {
        let name = format!("{copies} logs of {} MB", log.len() / 1_000_000);
        println!("  {name:28}{:.1}", Folder::new(log, None, copies).import().1);
    }
}

fn memory() {
    println!("Peak memory in MB");
    let history = real("jhist/teragen.jhist");
    for copies in [50, 500, 5_000, 50_000] {
        println!("  {:28}{:.1}", format!("{copies} files"), Folder::new(&history, None, copies).import().1);
    }
}

fn real(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/history").join(name);
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn unzip(packed: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut plain).expect("the file is gzip");
    plain
}

fn unpack_zstd(mut frames: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while !frames.is_empty() {
        let mut frame = ruzstd::decoding::StreamingDecoder::new(&mut frames).expect("the file is zstd");
        frame.read_to_end(&mut plain).expect("its frames are whole");
    }
    plain
}

struct Folder(TempDir);

impl Folder {
    fn new(history: &[u8], conf: Option<&[u8]>, copies: usize) -> Self {
        let folder = Self(TempDir::new().expect("a scratch folder can be made"));
        fs::create_dir(folder.histories()).expect("a folder can be made");
        for (ending, content) in [("jhist", Some(history)), ("conf.xml", conf)] {
            let Some(content) = content else { continue };
            let name = |copy: usize| folder.histories().join(format!("{copy}.{ending}"));
            fs::write(name(0), content).expect("a file can be written");
            (1..copies).for_each(|copy| fs::hard_link(name(0), name(copy)).expect("a link can be made"));
        }
        folder
    }

    fn histories(&self) -> PathBuf {
        self.0.path().join("histories")
    }

    /// The seconds of processor time, summed over threads, and the peak MB of one import.
    fn import(&self) -> (f64, f64) {
        let program = std::env::current_exe().expect("the benchmark knows its path");
        let output = Command::new(program).arg("--import").arg(self.histories()).output().expect("it starts again");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).expect("it prints two numbers")
    }
}

/// Does what `howdah import --threads 1 --strict` does, and prints what that took.
fn import(folder: &Path) {
    let mut options = Options::default();
    (options.threads, options.strict) = (1, true);
    let mut writer = Writer::create(&folder.with_extension("jsonl"), true).expect("the output can be made");
    let Trace { jobs, report, .. } = history::collect(&[folder], options).expect("the folder imports");
    // Every link is parsed, but its jobs are left out as repeated. They are written all the same, as other jobs would be.
    let written = jobs.iter().cycle().take(report.jobs + report.repeated).try_for_each(|job| writer.job(job));
    written.and_then(|()| writer.finish()).expect("the workload file is written");

    let own = |file: &str| fs::read_to_string(format!("/proc/self/{file}")).expect("this is Linux");
    let numbers_after = |text: String, mark: &str, skip: usize, count: usize| -> f64 {
        let words = text.rsplit_once(mark).expect("/proc has that figure").1.split_whitespace();
        words.skip(skip).take(count).map(|word| word.parse::<f64>().expect("it is a number")).sum()
    };
    let (ticks, kib) = (numbers_after(own("stat"), ")", 11, 2), numbers_after(own("status"), "VmHWM:", 0, 1));
    println!("[{}, {}]", ticks / TICKS_PER_SECOND, kib * 1024.0 / 1e6);
}

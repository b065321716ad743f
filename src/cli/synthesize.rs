//! `howdah synthesize`.

use std::fmt::Write;
use std::path::{PathBuf, absolute};

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};

use super::console::{self, count};
use super::workload_flags::{Workload, WorkloadFlags, check_is_no_input};
use crate::Result;
use crate::display::plot::Unit;
use crate::error::InputError;
use crate::io::output::OutputFile;
use crate::scenario::{Loaded, Plugins};
use crate::units::SimTime;
use crate::workload::MAX_JOBS;
use crate::workload::describe::Sample;
use crate::workload::history::Writer;
use crate::workload::synthesis::{Burst, Classes, Clustering, Extent, Likeness, MAX_CLUSTERS, Scaling};

/// Make a new workload with the statistics of another, or from a scenario's classes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Synthesize {
    /// The workload file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Also write the classes that were found, as a scenario to edit or run
    #[arg(long, value_name = "FILE")]
    save_classes: Option<PathBuf>,

    /// Replace those files if they exist
    #[arg(long)]
    force: bool,

    /// The number of jobs [default: as many as the workload has in the duration]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_JOBS))]
    jobs: Option<usize>,

    /// A factor on the rate of arrivals
    #[arg(long, value_name = "X")]
    load: Option<f64>,

    /// The time in which jobs arrive, such as 2h. The pattern of arrivals is cut or repeated to fill it
    #[arg(long, value_name = "TIME")]
    duration: Option<SimTime>,

    /// Stretch or squeeze the pattern of arrivals to the duration instead
    #[arg(long)]
    stretch: bool,

    /// Add jobs in a short time: 500,13h,10min is 500 within 10 minutes, 13 hours from the start. It can be repeated
    #[arg(long, value_name = "JOBS,AT,FOR", value_parser = burst)]
    burst: Vec<Burst>,

    /// How features are scaled for k-means [default: log]
    #[arg(long, value_enum)]
    scaling: Option<ScalingName>,

    /// The number of clusters [default: until another explains under 2% more of the variance]
    #[arg(long, value_name = "K", value_parser = up_to(MAX_CLUSTERS))]
    clusters: Option<usize>,

    #[command(flatten)]
    workload: WorkloadFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScalingName {
    /// In proportion, as in the WaxElephant paper
    Linear,
    /// By the logarithm
    Log,
}

const EXAMPLES: &str = "\
Examples:
  howdah synthesize day.tsv --jobs 10000 --out synthetic.jsonl
  howdah synthesize history/done --load 2 --burst 500,13h,10min --out busy.jsonl --save-classes busy.toml
  howdah synthesize yunti-day --duration 2h --seed 7 --out night.jsonl";

impl Synthesize {
    pub(super) fn execute(self, plugins: &Plugins) -> Result<()> {
        self.save_classes
            .iter()
            .chain([&self.out])
            .try_for_each(|path| check_is_no_input(path, self.workload.paths()))?;
        if self.save_classes.as_ref().is_some_and(|path| absolute(path).ok() == absolute(&self.out).ok()) {
            return Err(InputError::new("--out and --save-classes name the same file").into());
        }
        let mut writer = Writer::create(&self.out, self.force)?;
        let saved = self.save_classes.as_ref().map(|path| OutputFile::create(path, self.force)).transpose()?;

        let mut text = String::new();
        let (mut classes, trace, seed) = self.classes(plugins, &mut text)?;
        let mut extent = Extent::default();
        (extent.jobs, extent.load, extent.duration, extent.stretch) =
            (self.jobs, self.load, self.duration, self.stretch);
        let before = classes.duration();
        classes.resize(extent)?;
        if self.stretch && classes.duration() == before {
            console::note("warning: --stretch has no effect: the duration stays as it is");
        }
        self.burst.iter().try_for_each(|&burst| classes.add_burst(burst))?;

        let mut synthetic = Sample::default();
        for job in classes.draw(seed)? {
            writer.job(&job)?;
            synthetic.push(&job);
        }
        writer.finish()?;
        saved.map(|file| file.finish_with(&classes.to_scenario(seed))).transpose()?;

        let likenesses = trace.map(|trace| Likeness::of(&trace, &synthetic)).unwrap_or_default();
        if !likenesses.is_empty() {
            let _ = writeln!(text, "{}", Likeness::table(&likenesses));
        }
        let (jobs, time) =
            (count(synthetic.len(), "synthetic job"), Unit::Seconds.format(classes.duration().as_secs_f64()));
        console::print(format_args!("{text}Wrote {jobs} over {time} to {}\n", self.out.display()))
    }

    /// The classes, the trace that they were fitted to if any, and the seed.
    fn classes(&self, plugins: &Plugins, text: &mut String) -> Result<(Classes, Option<Sample>, u64)> {
        let (trace, seed) = match self.workload.read(plugins, Sample::for_synthesis())? {
            Workload::Jobs(trace) => (trace, self.workload.overrides.seed().unwrap_or(1)),
            Workload::Scenario(loaded) => match loaded.classes()? {
                None => (Sample::from(&loaded.scenario), loaded.scenario.seed),
                Some(_) if self.scaling.is_some() || self.clusters.is_some() || self.save_classes.is_some() => {
                    let remedy = "leave out --scaling, --clusters and --save-classes";
                    return Err(InputError::new("the scenario has its classes already").remedy(remedy).into());
                }
                Some(classes) => {
                    for key in self.workload.overrides.keys().filter(|key| !Loaded::shapes_classes(key)) {
                        let remedy = if key == "workload.load" { "use --load" } else { "give it when the file is run" };
                        console::note(format_args!("warning: `{key}` has no effect on the classes; {remedy}"));
                    }
                    text.push_str(
                        "Drew from the scenario's classes. Its other jobs and settings are not in the file.\n",
                    );
                    return Ok((classes, None, loaded.scenario.seed));
                }
            },
        };
        let scaling = if let Some(ScalingName::Linear) = self.scaling { Scaling::Linear } else { Scaling::Log };
        if self.save_classes.is_some() && trace.jobs.iter().any(|job| job.spark.is_some()) {
            let error = InputError::new("a scenario's classes cannot hold the Spark applications of event logs");
            return Err(error.remedy("leave out --save-classes").into());
        }
        let fitted = Classes::fit(&trace, Clustering { scaling, clusters: self.clusters })?;
        if self.clusters.is_some_and(|asked| asked > fitted.clusters) {
            console::note(format_args!(
                "warning: the jobs differ too little for over {}",
                count(fitted.clusters, "cluster")
            ));
        }
        let _ = writeln!(text, "{fitted}");
        Ok((fitted.classes, Some(trace), seed))
    }
}

fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

fn burst(text: &str) -> Result<Burst, String> {
    let [jobs, at, duration] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
        return Err("write the jobs, the start and the length with commas between, as in 500,13h,10min".into());
    };
    let time = |text: &str| text.parse::<SimTime>().map_err(|error| error.to_string());
    Ok(Burst::new(jobs.parse().map_err(|_| format!("`{jobs}` is not a number of jobs"))?, time(at)?, time(duration)?))
}

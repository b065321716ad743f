//! Says where the jobs' time went, simulates the remedies that fit those causes, and lists the ones that help.
//!
//! ```
//! use howdah::scenario::Overrides;
//! use howdah::study::SearchOptions;
//! use howdah::study::explain::explain;
//!
//! let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("sort.toml");
//! std::fs::write(&path, "[cluster]\nnodes = 4\n[[workload.job]]\ninput = '1 GB'\nshuffle = '1 GB'").unwrap();
//! let explanation = explain(&path, &Overrides::default(), &SearchOptions::default(), &())?;
//! assert_eq!(explanation.causes[0].cause.name(), "too_few_tasks");
//! assert!(explanation.advice[0].set.contains_key("mapreduce.job.reduces"));
//! # Ok::<(), howdah::Error>(())
//! ```

mod answer;
mod facts;
mod memory_use;
mod page;
mod remedies;
mod subject;
mod trials;

use std::path::Path;

pub use self::answer::{Advice, CauseShare, Effort, Explanation};
use self::facts::Facts;
pub use self::memory_use::MemoryUse;
use self::subject::Subject;
use self::trials::Trials;
use super::inquiry::{ANSWER_FILE, FORMAT};
use super::{Runner, SearchOptions, StudyFolder, Watch};
use crate::Result;
use crate::display::page::FILE as PAGE_FILE;
use crate::error::InputError;
use crate::report::summary::bottleneck::ranked;
use crate::scenario::Overrides;

pub(super) const COMMAND: &str = "explain";
/// Remedies are tried for so many causes, if each has at least this share.
const MOST_TREATED: usize = 4;
const LEAST_TREATED: f64 = 0.05;

/// Explains a scenario, or real runs, to which it first fits a cluster as [`calibrate`](super::calibrate) does.
///
/// The causes are those of a run with the scenario's own seed. With a folder, it writes `answer.json`, `report.html` and
/// any fitted scenario there, and replaces earlier ones only if forced.
pub fn explain(
    source: &Path,
    overrides: &Overrides,
    options: &SearchOptions,
    watch: &dyn Watch,
) -> Result<Explanation> {
    let folder = options.folder.as_deref().map(|path| claim(path, options.force)).transpose()?;
    let subject = Subject::open(source, overrides, options.folder.as_deref(), watch)?;
    let seed = overrides.seed.map_or_else(|| subject.base.seed(), Ok)?;
    let loaded = subject.base.load(&[], seed)?;
    subject.warnings(&loaded).for_each(|warning| watch.note(&format!("warning: {warning}")));
    if loaded.scenario.jobs.is_empty() {
        let error = InputError::new("there is no job whose time could be explained").at(source.display());
        return Err(error.remedy("`howdah run` names the links that hold bare flows back").into());
    }

    let runner = Runner::new(&subject.base, None, options.pace, watch)?;
    let mut trials = Trials::start(&subject.base, &runner, &loaded, seed, watch)?;
    let results = trials.first().results.clone();
    let (causes, facts) = (ranked(&results.causes), Facts::new(&loaded, &results)?);
    let treated = causes.iter().take(MOST_TREATED).filter(|&&(_, share)| share >= LEAST_TREATED);
    let (advice, no_help) = trials.judge(remedies::for_causes(treated.map(|&(cause, _)| cause), &facts))?;
    let explanation = Explanation {
        format: FORMAT,
        command: COMMAND.into(),
        source: source.display().to_string(),
        seed,
        jobs: results.jobs.submitted,
        mean_job_time_s: results.causes.values().map(|it| it.time_s).sum::<f64>() / results.jobs.submitted as f64,
        real_mean_job_time_s: subject.real_time,
        causes: Vec::from_iter(causes.into_iter().map(|(cause, share)| CauseShare {
            cause,
            share,
            time_s: results.causes[&cause].time_s,
        })),
        details: results.details(),
        advice,
        no_help,
        memory: facts.memory.clone(),
        cautions: answer::cautions(&loaded, &results),
        runs: runner.simulated(),
    };
    if let Some(folder) = folder {
        let json = serde_json::to_string_pretty(&explanation).expect("it holds only numbers and strings") + "\n";
        folder.write(&[(PAGE_FILE, explanation.page().html()), (ANSWER_FILE, json)])?;
    }
    Ok(explanation)
}

fn claim(path: &Path, force: bool) -> Result<StudyFolder> {
    let mut folder = StudyFolder::claim(path, COMMAND, &[ANSWER_FILE, PAGE_FILE, subject::FITTED])?;
    folder.occupy()?;
    if !force && path.join(ANSWER_FILE).exists() {
        let error = InputError::new("the folder holds an earlier explanation").at(path.display());
        return Err(error.remedy("give --out another folder, or replace it with --force").into());
    }
    Ok(folder)
}

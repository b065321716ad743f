//! What is explained: a scenario as it is given, one that is fitted to real runs, or one for a trace of sizes.

use std::path::Path;

use tempfile::TempDir;

use crate::Result;
use crate::error::io_error;
use crate::scenario::{Base, Loaded, Overrides, builtins, fitting_scenario};
use crate::stats::mean;
use crate::study::Watch;
use crate::study::calibrate::{Options, calibrate};
use crate::workload::history;

/// The folder for a fitted scenario, within that of the results.
pub(super) const FITTED: &str = "fitted";

pub(super) struct Subject {
    /// A remedy's settings win over the flags.
    pub base: Base,
    /// The mean time of the real runs, if it was fitted to some.
    pub real_time: Option<f64>,
    /// What the fit left out.
    warnings: Vec<String>,
    /// Whether the user did not write the scenario.
    is_generated: bool,
    _scratch: Option<TempDir>,
}

impl Subject {
    pub fn open(source: &Path, overrides: &Overrides, folder: Option<&Path>, watch: &dyn Watch) -> Result<Self> {
        let find = |path: &Path| Base::find(&path.to_string_lossy(), Path::new(""), Vec::new(), overrides);
        let unfitted = |base: Base, is_generated| Self {
            is_generated,
            base: base.with_flags_beneath(),
            real_time: None,
            warnings: Vec::new(),
            _scratch: None,
        };
        let is_builtin = !source.is_file() && builtins().iter().any(|builtin| Path::new(builtin.name) == source);
        let Some(fitting) = (!is_builtin).then(|| fitting_scenario(source)).transpose()?.flatten() else {
            return Ok(unfitted(find(source)?, false));
        };
        if !has_real_tasks(source)? {
            let subject = unfitted(Base::of_text(&fitting.name, &fitting.text, overrides)?, true);
            watch.note(&fitting.in_words(&subject.base.load(&[], subject.base.seed()?)?.scenario));
            return Ok(subject);
        }

        watch.note(&format!("Fitting a cluster to {}", source.display()));
        let scratch = TempDir::new().map_err(io_error(Path::new("a temporary folder")))?;
        let out = folder.unwrap_or(scratch.path()).join(FITTED);
        let options = Options { force: true, plugins: overrides.plugins().clone(), ..Options::default() };
        let fit = calibrate(&[source], &out, &options)?;
        let times = fit.jobs.iter().map(|job| job.real.job_s).chain(fit.applications.iter().map(|it| Some(it.real_s)));
        let real_time = times.collect::<Option<Vec<_>>>().as_deref().and_then(mean);
        let base = find(&out.join("scenario.toml"))?.with_flags_beneath();
        Ok(Self { base, real_time, warnings: fit.warnings, is_generated: true, _scratch: Some(scratch) })
    }

    /// What the user should know of it, once it is `loaded`. Idle settings that the user did not give are no news.
    pub fn warnings<'a>(&'a self, loaded: &'a Loaded) -> impl Iterator<Item = &'a String> {
        let is_idle = |warning: &str| warning.starts_with(self.base.name()) && warning.contains("` has no effect: ");
        self.warnings.iter().chain(loaded.warnings.iter().filter(move |it| !(self.is_generated && is_idle(it))))
    }
}

/// Whether the files tell of tasks that ran and what they did, to which a cluster can be fitted.
fn has_real_tasks(source: &Path) -> Result<bool> {
    let jobs = history::collect(&[source], history::Options::default())?.jobs;
    let mut attempts = jobs.iter().flat_map(|job| &job.tasks).flat_map(|task| &task.attempts);
    Ok(jobs.iter().any(|job| job.spark.is_some()) || attempts.any(|it| it.start.is_some() && !it.counters.is_empty()))
}

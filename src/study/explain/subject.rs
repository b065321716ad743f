//! What is explained: a scenario as it is given, or one that is fitted to real runs.

use std::path::Path;

use tempfile::TempDir;

use crate::Result;
use crate::error::io_error;
use crate::scenario::{Base, Overrides, builtins};
use crate::stats::mean;
use crate::study::Watch;
use crate::study::calibrate::{Options, calibrate};

/// The folder for a fitted scenario, within that of the results.
pub(super) const FITTED: &str = "fitted";

pub(super) struct Subject {
    /// A remedy's settings win over the flags.
    pub base: Base,
    /// The mean time of the real runs, if it was fitted to some.
    pub real_time: Option<f64>,
    pub warnings: Vec<String>,
    _scratch: Option<TempDir>,
}

impl Subject {
    pub fn open(source: &Path, overrides: &Overrides, folder: Option<&Path>, watch: &dyn Watch) -> Result<Self> {
        let find = |path: &Path| Base::find(&path.to_string_lossy(), Path::new(""), Vec::new(), overrides);
        let is_builtin = !source.is_file() && builtins().iter().any(|builtin| Path::new(builtin.name) == source);
        if is_builtin || source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let base = find(source)?.with_flags_beneath();
            return Ok(Self { base, real_time: None, warnings: Vec::new(), _scratch: None });
        }

        watch.note(&format!("Fitting a cluster to {}", source.display()));
        let scratch = TempDir::new().map_err(io_error(Path::new("a temporary folder")))?;
        let out = folder.unwrap_or(scratch.path()).join(FITTED);
        let options = Options { force: true, plugins: overrides.plugins().clone(), ..Options::default() };
        let fit = calibrate(&[source], &out, &options)?;
        let times = fit.jobs.iter().map(|job| job.real.job_s).chain(fit.applications.iter().map(|it| Some(it.real_s)));
        let real_time = times.collect::<Option<Vec<_>>>().as_deref().and_then(mean);
        let base = find(&out.join("scenario.toml"))?.with_flags_beneath();
        Ok(Self { base, real_time, warnings: fit.warnings, _scratch: Some(scratch) })
    }
}

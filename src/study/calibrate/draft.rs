//! The scenario that is being written: its settings, each with what it rests on.

use std::fmt::{Display, Write};

use serde::Serialize;

use crate::scenario::{toml_string, toml_value};
pub use crate::workload::estimate::finding::Basis;
use crate::workload::estimate::finding::Finding;

/// The file beside the scenario that holds its jobs.
pub(super) const WORKLOAD_FILE: &str = "workload.jsonl";
/// What goes before the name of a property that jobs were given.
pub(super) const OF_JOBS: &str = "job.";

/// A setting of the calibrated scenario.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Quantity {
    /// Its table and key. A Hadoop property follows `hadoop.`, or `job.` if it is with the jobs in the workload file.
    pub key: String,
    /// Its value, as `--set` takes it.
    pub value: String,
    /// What kind of evidence there is for it.
    pub basis: Basis,
    /// That evidence, in words. It quotes nothing from the histories.
    pub evidence: String,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    pub quantities: Vec<Quantity>,
    /// Whether all its jobs are Spark's.
    pub is_of_spark: bool,
}

const HEADER: &str = "\
# Written by `howdah calibrate`. Each setting says what it rests on; check those that are bounded or assumed.
# The jobs, with their own Hadoop properties and fitted rates, are in the workload file. Flags win over those:
#   howdah run scenario.toml -D mapreduce.job.reduces=20 --set cluster.nodes=8 --set workload.input_scale=2

format = 1
";
const SPARK_HEADER: &str = "\
# Written by `howdah calibrate`. Each setting says what it rests on; check those that are bounded or assumed.
# The applications, with their own properties, are in the workload file. Flags win over those:
#   howdah run scenario.toml -D spark.executor.instances=8 --set workload.input_scale=2
# With no cluster.nodes, there are as many nodes as the logs have hosts, or as hold the executors of such a flag.

format = 1
";

impl Draft {
    pub fn set(&mut self, key: &str, value: impl Display, basis: Basis, evidence: impl Display) {
        let quantity = Quantity { key: key.into(), value: value.to_string(), basis, evidence: evidence.to_string() };
        match self.quantities.iter_mut().find(|known| known.key == key) {
            Some(known) => *known = quantity,
            None => self.quantities.push(quantity),
        }
    }

    pub fn set_found(&mut self, key: &str, found: &Finding<impl Display>) {
        self.set(key, &found.value, found.basis, &found.evidence);
    }

    /// For a setting that only a trial sees.
    pub fn try_out(&mut self, key: &str, value: impl Display) {
        self.set(key, value, Basis::Assumed, "");
    }

    pub fn to_toml(&self) -> String {
        let mut text = if self.is_of_spark { SPARK_HEADER } else { HEADER }.to_owned();
        for table in ["cluster", "network", "hadoop"] {
            let _ = writeln!(text, "\n[{table}]");
            for Quantity { key, value, basis, evidence } in &self.quantities {
                let Some((_, key)) = key.split_once('.').filter(|(own, _)| *own == table) else { continue };
                let key = if key.contains('.') { toml_string(key) } else { key.to_owned() };
                let line = format!("{key} = {}", toml_value(value));
                let _ = writeln!(text, "{line:30} # {}: {evidence}", basis.name());
            }
        }
        let _ = writeln!(text, "\n[workload]\njobs = \"{WORKLOAD_FILE}\"\ntiming = \"modelled\"");
        if self.is_of_spark {
            return text;
        }
        let _ = writeln!(
            text,
            "{:30} # what the runs show is written down, here or with the jobs",
            "infer_settings = false"
        );
        for Quantity { key, value, basis, evidence } in &self.quantities {
            if let Some(name) = key.strip_prefix(OF_JOBS) {
                let _ = writeln!(text, "# {name} = {value} ({}: {evidence})", basis.name());
            }
        }
        text
    }
}

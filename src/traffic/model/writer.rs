//! Writes a model as the text of its file.

use std::fmt::{self, Display, Formatter};

use super::{Basis, Clock, Component, Conditions, Entry, FORMAT, KINDS, Model, Parameter};
use crate::stats::Distribution;
use crate::traffic::capture::Kind;

const QUANTILES_IN_A_LINE: usize = 11;

/// The file. It reads back as an equal model.
impl Display for Model {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# A Howdah traffic model, for `model` in [[workload.keddah]].\nformat = {FORMAT}")?;
        for (key, size) in [("default_input", self.default_input), ("sample_size", self.sample_size)] {
            size.iter().try_for_each(|size| writeln!(f, "{key} = \"{size}\""))?;
        }
        if !self.mixes.is_empty() {
            writeln!(f, "derived_from = \"{}\"", self.basis.name())?;
        }
        for mix in &self.mixes {
            writeln!(f, "\n[[mix]]")?;
            KINDS.iter().zip(mix).try_for_each(|(kind, share)| writeln!(f, "{} = {share:?}", kind.name()))?;
        }
        if !self.mixes.is_empty() && self.basis == Basis::TeraSort {
            return Ok(());
        }
        self.entries.iter().try_for_each(|entry| write!(f, "\n{entry}"))
    }
}

/// Its part of the file.
impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_entry(f, self)
    }
}

fn write_entry(f: &mut Formatter<'_>, entry: &Entry) -> fmt::Result {
    writeln!(f, "[[entry]]\nstage = {}", entry.stage)?;
    entry.conditions.input.iter().try_for_each(|input| writeln!(f, "input = \"{input}\""))?;
    for (key, value) in Conditions::KEYS.into_iter().zip(entry.conditions.settings()) {
        let Some(value) = value else { continue };
        let quote = if value.text.contains(' ') { "\"" } else { "" };
        writeln!(f, "{key} = {quote}{}{quote}", value.text)?;
    }
    entry.runs.iter().try_for_each(|runs| writeln!(f, "runs = {runs}"))?;
    if entry.clock == Clock::FirstFlow {
        writeln!(f, "clock = \"first-flow\"")?;
    }
    writeln!(f, "slowstart = {:?}", entry.slowstart)?;
    let mut components = KINDS.into_iter().zip(&entry.components);
    components.try_for_each(|(kind, component)| component.iter().try_for_each(|c| write_component(f, kind, c)))
}

fn write_component(f: &mut Formatter<'_>, kind: Kind, component: &Component) -> fmt::Result {
    writeln!(f, "\n[entry.{}]", kind.name())?;
    component.parameters(kind).try_for_each(|(key, parameter)| writeln!(f, "{key} = {}", inline(parameter)))?;
    if component.pace_variance > 0.0 {
        writeln!(f, "pace_variance = {{ between_jobs = {:?} }}", component.pace_variance)?;
    }
    match component.start_variance {
        [0.0, 0.0] => Ok(()),
        [jobs, containers] => {
            writeln!(f, "start_variance = {{ between_jobs = {jobs:?}, between_containers = {containers:?} }}")
        }
    }
}

fn inline(parameter: &Parameter) -> String {
    let (distribution, mean) = match parameter {
        Parameter::Either { p, low, high } => {
            return format!("{{ law = \"bernoulli\", p = {p:?}, low = {low:?}, high = {high:?} }}");
        }
        Parameter::Distribution(distribution) => (distribution, String::new()),
        Parameter::Quantiles { distribution, mean } => (distribution, format!(", mean = {mean:?}")),
    };
    let (name, values) = match distribution {
        Distribution::Constant { value } => return format!("{value:?}"),
        Distribution::Normal { mean, sd } => ("normal", format!("mean = {mean:?}, sd = {sd:?}")),
        Distribution::Bernoulli { p } => ("bernoulli", format!("p = {p:?}")),
        Distribution::Exponential { mean } => ("exponential", format!("mean = {mean:?}")),
        Distribution::Weibull { shape, scale } => ("weibull", format!("shape = {shape:?}, scale = {scale:?}")),
        Distribution::LogNormal { mu, sigma } => ("log-normal", format!("mu = {mu:?}, sigma = {sigma:?}")),
        Distribution::Empirical { quantiles } => {
            let line = |values: &[f64]| values.iter().map(|value| format!(" {value:?},")).collect::<String>();
            let lines: Vec<_> = quantiles.chunks(QUANTILES_IN_A_LINE).map(line).collect();
            ("empirical", format!("quantiles = [\n {}\n]", lines.join("\n ")))
        }
    };
    format!("{{ law = \"{name}\"{mean}, {values} }}")
}

//! The figures of use, and the pages.

mod bottleneck;
mod browser;
mod causes;
mod chromium;
mod commands;
mod metrics;
mod partition_maps;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
#[path = "../support/mod.rs"]
mod support;
mod uses;

/// Names that would run, or break out, if they did not stay text.
const HOSTILE: [&str; 6] = [
    "<script>console.error(1)</script>",
    "\"><img src=x onerror=console.error(2)>",
    "</text></svg></pre><!-- &amp;",
    "=1+1, 'two' words",
    "$(touch ran)",
    "#1 first",
];

/// A scenario with a job, a user and a queue of each hostile name.
fn hostile_scenario() -> String {
    let job = |name: &&str| {
        let name = toml::Value::from(*name);
        format!("[[workload.job]]\nname = {name}\nuser = {name}\nqueue = {name}\ninput = '1 GB'\nshuffle = '1 GB'\n")
    };
    format!("[cluster]\nnodes = 8\n[network]\nhosts_per_rack = 4\n{}", HOSTILE.iter().map(job).collect::<String>())
}

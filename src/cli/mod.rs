//! The `howdah` command, as a function. Results go to standard output, and everything else to standard error.

mod calibrate;
mod check;
mod compare;
mod completions;
mod console;
mod describe;
mod engine_flags;
mod explain;
mod import;
mod init;
mod output_flags;
mod partition;
mod progress;
mod replay;
mod report;
mod run;
mod scenario_flags;
mod search_flags;
mod signals;
mod size;
mod slurm;
mod study_flags;
mod sweep;
mod synthesize;
mod traffic;
mod tune;
mod workload_flags;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::signals::Signals;
use crate::scenario::Plugins;
use crate::{Error, Result};

/// Simulates Hadoop clusters and their networks on a parallel Time Warp engine
#[derive(Parser)]
#[command(name = "howdah", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  howdah run
  howdah init > cluster.toml
  howdah run cluster.toml --out results";

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Init(init::Init),
    Check(check::Check),
    Partition(partition::Partition),
    Report(report::Report),
    Compare(compare::Compare),
    Explain(explain::Explain),
    Import(import::Import),
    Replay(replay::Replay),
    Calibrate(calibrate::Calibrate),
    Describe(describe::Describe),
    Synthesize(synthesize::Synthesize),
    Traffic(traffic::Traffic),
    Sweep(sweep::Sweep),
    Tune(tune::Tune),
    Size(size::Size),
    SlurmTask(slurm::SlurmTask),
    Completions(completions::Completions),
}

/// Runs this process's command line as `howdah` does, with `plugins` in every command that loads or runs a scenario.
///
/// The exit status is 0 for success, 2 for bad input or usage, and 1 for any other failure. It takes over the process's
/// signals, so call it once, from `main`. A Slurm task starts the same program with other arguments, which must
/// register the same plug-ins. `examples/extended.rs` is such a program.
///
/// ```no_run
/// use howdah::network::NewReno;
/// use howdah::scenario::Plugins;
///
/// fn main() -> std::process::ExitCode {
///     let mut plugins = Plugins::default();
///     plugins.protocols.register_transport("mine", |_| NewReno);
///     howdah::cli::main(plugins)
/// }
/// ```
pub fn main(plugins: Plugins) -> ExitCode {
    crate::io::inputs::protect();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| scenario_flags::without_values(error).exit());
    let Err(error) = execute(arguments.command, &plugins) else { return ExitCode::SUCCESS };
    console::note(format_args!("error: {error}"));
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}

fn execute(command: Command, plugins: &Plugins) -> Result<()> {
    match command {
        Command::Run(run) => run.execute(plugins, &Signals::catch()),
        Command::Init(init) => init.execute(),
        Command::Check(check) => check.execute(plugins),
        Command::Partition(partition) => partition.execute(plugins, &Signals::catch()),
        Command::Report(report) => report.execute(),
        Command::Compare(compare) => compare.execute(),
        Command::Explain(explain) => explain.execute(plugins, &Signals::catch()),
        Command::Import(import) => import.execute(),
        Command::Replay(replay) => replay.execute(plugins, &Signals::catch()),
        Command::Calibrate(calibrate) => calibrate.execute(plugins),
        Command::Describe(describe) => describe.execute(plugins),
        Command::Synthesize(synthesize) => synthesize.execute(plugins),
        Command::Traffic(traffic) => traffic.execute(plugins),
        Command::Sweep(sweep) => sweep.execute(plugins, &Signals::catch()),
        Command::Tune(tune) => tune.execute(plugins, &Signals::catch()),
        Command::Size(size) => size.execute(plugins, &Signals::catch()),
        Command::SlurmTask(task) => task.execute(plugins, &Signals::catch()),
        Command::Completions(completions) => completions.execute(Arguments::command()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the help of the command that these words call, and of every command under it.
    fn check_examples(command: &mut clap::Command, words: &str) {
        for help in [command.render_help(), command.render_long_help()] {
            let help = help.to_string();
            let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("`{words}` has no example"));
            let examples: Vec<_> = examples.lines().filter_map(|line| line.strip_prefix("  ")).collect();
            assert!(examples.iter().any(|example| example.starts_with(words)), "no example calls `{words}`");
            for example in examples.into_iter().filter(|line| line.starts_with("howdah ")) {
                let words = example.split_whitespace().take_while(|word| *word != ">");
                assert!(Arguments::try_parse_from(words).is_ok(), "{example}");
            }
        }
        for inner in command.get_subcommands_mut().filter(|inner| inner.get_name() != "help") {
            check_examples(inner, &format!("{words} {}", inner.get_name()));
        }
    }

    #[test]
    fn every_help_shows_examples_that_parse() {
        check_examples(&mut Arguments::command(), "howdah");
    }
}

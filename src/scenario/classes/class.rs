//! One `[[workload.class]]`, and how what is drawn from it becomes a job.

use std::collections::BTreeMap;

use super::{WEIGHT, read_pattern};
use crate::conf::Rank;
use crate::error::InputError;
use crate::scenario::form::{Form, NAMES, Naming, Number, Text};
use crate::scenario::job_settings::{JobSettings, PRIORITIES, PRIORITY, QUEUE};
use crate::scenario::key::keys;
use crate::scenario::properties::Properties;
use crate::scenario::section::Section;
use crate::scenario::trace::BYTES_PER_TASK;
use crate::units::{Bytes, Rate, SimTime};
use crate::workload::synthesis::{Class, Correlations, Drawn, Quantity, Spread};
use crate::workload::{Job, Splitting, swim};

type Result<T> = std::result::Result<T, InputError>;

/// For maps and for reduces: a fixed time, a time of computing, and the keys that those stand in for.
const TIMES: [(Quantity, Quantity, &str, &str); 2] = [
    (Quantity::MapTime, Quantity::MapCpu, "map_speed", "map_startup"),
    (Quantity::ReduceTime, Quantity::ReduceCpu, "reduce_speed", "reduce_startup"),
];

keys! {
    KEYS {
        /// Its jobs are `NAME-1`, `NAME-2`, ….
        NAME: Text = "name", Text, unset "`classN`", needs [Jobs];
        /// Its weight among the classes.
        CLASS_SHARE: Number = "share", WEIGHT, default 1.0, needs [Jobs];
        /// A job's input.
        INPUT: SpreadOf = "input", SpreadOf(Quantity::Input), unset "0", needs [Jobs];
        /// Its shuffle.
        SHUFFLE: SpreadOf = "shuffle", SpreadOf(Quantity::Shuffle), unset "0", needs [Jobs];
        /// Its output.
        OUTPUT: SpreadOf = "output", SpreadOf(Quantity::Output), unset "0", needs [Jobs];
        /// A count above 0 is at least 1.
        MAPS: SpreadOf = "maps", SpreadOf(Quantity::Maps), unset "as for SWIM", needs [Jobs];
        /// The same. With 0 a job is map-only.
        REDUCES: SpreadOf = "reduces", SpreadOf(Quantity::Reduces), unset "as for SWIM", needs [Jobs];
        /// A map's mean computing time; needs `maps`. It sets the speed, so time grows with `input_scale` and crowding.
        /// A workload file holds it as a fixed time.
        MAP_CPU: SpreadOf = "map_cpu", SpreadOf(Quantity::MapCpu), needs [Jobs];
        /// The same for a reduce.
        REDUCE_CPU: SpreadOf = "reduce_cpu", SpreadOf(Quantity::ReduceCpu), needs [Jobs];
        /// A fixed time for each of a job's maps.
        MAP_TIME: SpreadOf = "map_time", SpreadOf(Quantity::MapTime), needs [Jobs];
        /// The same for reduces.
        REDUCE_TIME: SpreadOf = "reduce_time", SpreadOf(Quantity::ReduceTime), needs [Jobs];
        /// Such as `"input output 0.8"`: quantities, and the correlation of each pair's normal scores.
        CORRELATIONS: Naming = "correlations", NAMES, needs [Jobs];
    }
}

struct SpreadOf(Quantity);

impl Form for SpreadOf {
    type Value = Spread;

    fn parse(&self, text: &str) -> std::result::Result<Spread, String> {
        Spread::parse(text, self.0)
    }

    fn show(&self, spread: &Spread) -> String {
        spread.text.clone()
    }

    fn describe(&self) -> String {
        "spread".into()
    }
}

pub(super) fn read_class(entry: &Section, number: usize, workload: &Section) -> Result<Class> {
    let name = entry.read_or(&NAME, format!("class{number}"))?;
    let share = entry.read(&CLASS_SHARE)?;
    for (fixed, cpu, speed, _) in TIMES {
        if entry.has(fixed.key()) {
            entry.disable(&[cpu.key()], "the class gives its tasks a fixed time");
        } else if workload.source_of(speed).rank == Rank::Flag {
            entry.disable(&[cpu.key()], "a flag gives every job's speed");
        }
    }
    let mut spreads = BTreeMap::new();
    for key in [MAPS, REDUCES, INPUT, SHUFFLE, OUTPUT, MAP_TIME, REDUCE_TIME, MAP_CPU, REDUCE_CPU] {
        let quantity = key.form.0;
        let Some(spread) = entry.read_optional(&key)? else { continue };
        let needed = spread.per.or((quantity == Quantity::MapCpu).then_some(Quantity::Maps));
        if let Some(count) = needed.filter(|count| !spreads.contains_key(count)) {
            let error = entry.error(quantity.key(), "is for each task, and the class does not say how many there are");
            return Err(error.remedy(format_args!("give `{}`", count.key())));
        }
        spreads.insert(quantity, spread);
    }
    let drawn: Vec<_> = spreads.keys().copied().collect();
    let correlations = Correlations::parse(entry.names(&CORRELATIONS)?, &drawn);
    let correlations = correlations.map_err(|cause| entry.error("correlations", cause))?;
    let queue = own(entry, workload, QUEUE.name(), QUEUE.form)?.flatten();
    let priority = own(entry, workload, PRIORITY.name(), PRIORITIES)?;
    let pattern = read_pattern(entry)?;
    Ok(Class { name, share, spreads, correlations, pattern, queue, priority, applications: Vec::new() })
}

/// The class's own value for a key, unless a flag sets that of every job. [`Planning`] puts it in force.
fn own<F: Form>(entry: &Section, workload: &Section, key: &'static str, form: F) -> Result<Option<F::Value>> {
    let given = entry.peek(key, &form)?.filter(|own| own.source.rank >= workload.source_of(key).rank);
    Ok(given.map(|own| own.value))
}

/// What a class's jobs need in order to run, beyond what is drawn.
pub(super) struct Planning {
    settings: JobSettings,
    bytes_per_task: Bytes,
}

impl Planning {
    pub fn read(
        entry: &Section,
        class: &Class,
        workload: &Section,
        like: &JobSettings,
        hadoop: &Properties,
    ) -> Result<Self> {
        let has = |quantity| class.spreads.contains_key(&quantity);
        for (fixed, cpu, speed, startup) in TIMES {
            if has(fixed) {
                entry.disable(&[speed, startup], "the class gives its tasks a fixed time");
            } else if has(cpu) {
                entry.disable(&[speed], "the class gives its tasks' time of computing");
            }
        }
        if has(Quantity::Maps) && has(Quantity::Reduces) {
            entry.disable(&["bytes_per_task"], "the class gives its maps and reduces");
        }
        let of_storage = ["output_replication", "erasure_coding", "output_erasure_coding"];
        entry.disable(&of_storage, "all classes have that of [workload]");
        Ok(Self {
            settings: JobSettings::read(entry, Some((workload, like)), hadoop)?,
            bytes_per_task: entry.read(&BYTES_PER_TASK)?,
        })
    }

    /// The job, with its sizes multiplied by `scale`. The tasks that were not drawn follow from them as for SWIM.
    pub fn job(&self, drawn: &Drawn, scale: f64) -> std::result::Result<Job, String> {
        let size = |quantity| drawn.size(quantity).unwrap_or_default();
        let (input, shuffle, output) = (size(Quantity::Input), size(Quantity::Shuffle), size(Quantity::Output));
        let mut job = Job {
            queue: drawn.queue.map(String::from).or_else(|| self.settings.queue.clone()),
            input: input.scale(scale),
            shuffle: shuffle.scale(scale),
            output: output.scale(scale),
            map_time: drawn.time(Quantity::MapTime),
            reduce_time: drawn.time(Quantity::ReduceTime),
            profile: self.settings.profile,
            deadline: self.settings.deadline,
            ..Job::new(&drawn.name, drawn.submit)
        };
        job.ask_for_priority(drawn.priority.or(self.settings.priority));
        job.user = drawn.user.map_or(job.user, String::from);
        let (maps, reduces) = (drawn.count(Quantity::Maps), drawn.count(Quantity::Reduces));
        if maps.is_none() || reduces.is_none() {
            swim::add_tasks(&mut job, self.bytes_per_task)?;
        }
        job.splitting = maps.map_or(job.splitting, Splitting::Maps);
        job.reduces = reduces.unwrap_or(job.reduces);

        // The speeds are those of the sizes as drawn, so that more data takes longer.
        let profile = &mut job.profile;
        if let (Some(cpu), Some(maps)) = (drawn.time(Quantity::MapCpu), maps) {
            let bytes = input.max(if job.reduces == 0 { output } else { shuffle });
            compute_for(cpu, bytes, maps, &mut profile.map_speed, &mut profile.map_startup);
        }
        if let Some(cpu) = drawn.time(Quantity::ReduceCpu).filter(|_| job.reduces > 0) {
            let bytes = output.max(shuffle.scale(profile.combine));
            compute_for(cpu, bytes, job.reduces, &mut profile.reduce_speed, &mut profile.reduce_startup);
        }
        Ok(job)
    }
}

/// Makes each of some `tasks` compute for `cpu`: on its part of the `bytes` or, if it gets none, at its start.
fn compute_for(cpu: SimTime, bytes: Bytes, tasks: u32, speed: &mut Option<Rate>, startup: &mut SimTime) {
    match bytes.0 / u64::from(tasks) {
        0 => *startup += cpu,
        each => *speed = Some(Rate(each as f64 / cpu.as_secs_f64().max(1e-6))),
    }
}

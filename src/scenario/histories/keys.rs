//! The keys of `[workload]` for recorded jobs.

use crate::scenario::form::{ANY_TIME, Choice, NAMES, Naming, Switch, Time};
use crate::scenario::key::keys;
use crate::units::SimTime;
use crate::workload::estimate::counters::End;

keys! {
    KEYS {
        /// Workload files, histories, traces, or folders of them.
        pub(super) JOBS: Naming = "jobs", Naming("files"), needs [Jobs];
        /// With `recorded`, tasks take the time that the history shows.
        pub(super) TIMING: Choice<'static, bool> = "timing", Choice(&[("modelled", false), ("recorded", true)]),
            default false, needs [RecordedJobs];
        /// Under `recorded`, `slot` is all the time that an MRv1 task held its slot.
        pub(super) RECORDED_WORK: Choice<'static, bool> = "recorded_work",
            Choice(&[("attempt", false), ("slot", true)]), default false, needs [RecordedJobs];
        /// The most of a job's initialisation, or commit, that is replayed.
        pub(super) STARTUP_LIMIT: Time = "startup_limit", ANY_TIME, default SimTime::secs(30), needs [RecordedJobs];
        /// Whether the containers, replicas, slowstart, buffers and scheduler that histories lack are inferred.
        pub(super) INFER_SETTINGS: Switch = "infer_settings", Switch, unset "true, unless `[hadoop]` names files",
            needs [RecordedJobs];
        /// Takes the costs that a calibration had to assume at an end of their range.
        pub(super) ASSUMED_COSTS: Choice<'static, Option<End>> = "assumed_costs",
            Choice(&[("usual", None), ("low", Some(End::Low)), ("high", Some(End::High))]), default None,
            needs [RecordedJobs];
        /// Properties and keys for which the scenario's value wins over a job's own.
        pub(super) OVERRIDES: Naming = "overrides", NAMES, needs [RecordedJobs];
    }
}

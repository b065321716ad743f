//! What calibration adds to a recorded job.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::spelling::optional_seconds;
use crate::units::{Rate, SimTime};

/// A job's fitted costs. Each stands for the key of `[workload]` that has its name, in place of the estimate that its
/// counters would give.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rates {
    /// Bytes a second that a map processes.
    #[serde(rename = "map_bytes_per_s", deserialize_with = "speed", skip_serializing_if = "Option::is_none")]
    pub map_speed: Option<Rate>,
    /// Bytes a second that the sort of a spill processes.
    #[serde(rename = "sort_bytes_per_s", deserialize_with = "speed", skip_serializing_if = "Option::is_none")]
    pub sort_speed: Option<Rate>,
    /// Raw bytes a second that a merge writes.
    #[serde(rename = "merge_bytes_per_s", deserialize_with = "speed", skip_serializing_if = "Option::is_none")]
    pub merge_speed: Option<Rate>,
    /// Bytes a second that a reduce processes.
    #[serde(rename = "reduce_bytes_per_s", deserialize_with = "speed", skip_serializing_if = "Option::is_none")]
    pub reduce_speed: Option<Rate>,
    /// How long each map computes before it touches its data.
    #[serde(rename = "map_startup_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub map_startup: Option<SimTime>,
    /// How long each reduce computes before its first fetch.
    #[serde(rename = "reduce_startup_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub reduce_startup: Option<SimTime>,
    /// The least that `map_startup` may be, if it is assumed. `workload.assumed_costs = "low"` takes this.
    #[serde(rename = "map_startup_low_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub map_startup_low: Option<SimTime>,
    /// The most that `map_startup` may be, if it is assumed. `workload.assumed_costs = "high"` takes this.
    #[serde(rename = "map_startup_high_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub map_startup_high: Option<SimTime>,
    /// The least that `reduce_startup` may be, if it is assumed. `workload.assumed_costs = "low"` takes this.
    #[serde(rename = "reduce_startup_low_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub reduce_startup_low: Option<SimTime>,
    /// The most that `reduce_startup` may be, if it is assumed. `workload.assumed_costs = "high"` takes this.
    #[serde(rename = "reduce_startup_high_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub reduce_startup_high: Option<SimTime>,
    /// Slots only: from the job's submission until it asks for maps.
    #[serde(rename = "setup_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub setup_time: Option<SimTime>,
    /// From the end of the job's last task to its own.
    #[serde(rename = "commit_s", with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub commit_time: Option<SimTime>,
    /// The coefficient of variation of a log-normal factor on each task's computing time.
    #[serde(deserialize_with = "variation", skip_serializing_if = "Option::is_none")]
    pub variation: Option<f64>,
}

fn speed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Rate>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(speed) if speed <= 0.0 => Err(D::Error::custom(format_args!("a speed of {speed} is not above 0"))),
        speed => Ok(speed.map(Rate)),
    }
}

fn variation<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(value) if !(0.0..=10.0).contains(&value) => {
            Err(D::Error::custom(format_args!("a variation of {value} is not from 0 to 10")))
        }
        value => Ok(value),
    }
}

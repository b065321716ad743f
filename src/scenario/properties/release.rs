//! A Hadoop release, as `hadoop.version` names it.

use std::fmt;

use crate::hadoop::Version;
use crate::scenario::form::Form;

/// A part of the number that was left out, and so means the latest of its line.
const LATEST: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::scenario) struct Release([u32; 3]);

impl Release {
    pub(in crate::scenario) const HADOOP_1: Self = Self([1, LATEST, LATEST]);
    pub(in crate::scenario) const HADOOP_3: Self = Self([3, LATEST, LATEST]);

    pub(in crate::scenario) fn line(self) -> Version {
        match self.0 {
            [0, 23, _] | [2, ..] => Version::Hadoop2,
            [0 | 1, ..] => Version::Hadoop1,
            _ => Version::Hadoop3,
        }
    }

    pub(in crate::scenario) fn is_at_least(self, major: u32, minor: u32) -> bool {
        self >= Self([major, minor, 0])
    }

    /// Whether it is 3.5 or later by name. A bare `3` stands for the releases before, which most clusters run.
    pub(in crate::scenario) fn is_named_3_5(self) -> bool {
        self.is_at_least(3, 5) && self.0[1] != LATEST
    }

    /// Capacity offers nodes on a clock from 3.5.
    pub(in crate::scenario) fn schedules_asynchronously(self) -> bool {
        self.is_named_3_5()
    }

    /// Before 1.1, trackers report at most every 3 s.
    pub(in crate::scenario) fn has_fast_heartbeats(self) -> bool {
        self >= Self([1, 1, 0])
    }

    pub(in crate::scenario) fn has_resource_types(self) -> bool {
        self >= Self([2, 10, 0])
    }

    /// 2.6.5 and 2.7.3 brought a heartbeat at each container's end, and unconditional preemption of reduces.
    pub(in crate::scenario) fn has_changes_of_2_7_3(self) -> bool {
        self >= Self([2, 7, 3]) || (Self([2, 6, 5])..Self([2, 7, 0])).contains(&self)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().take_while(|&&part| part != LATEST).map(u32::to_string).collect();
        f.write_str(&parts.join("."))
    }
}

/// `3`, `2.7` or `2.6.0-cdh5.16.2`.
pub(super) struct ReleaseNumber;

impl Form for ReleaseNumber {
    type Value = Release;

    fn parse(&self, text: &str) -> Result<Release, String> {
        let mut release = Release([LATEST; 3]);
        let number = text.split('-').next().unwrap_or(text);
        let valid = number
            .split('.')
            .zip(&mut release.0)
            .all(|(part, slot)| part.parse::<u16>().map(|part| *slot = part.into()).is_ok());
        if valid && release.0[0] <= 3 {
            return Ok(release);
        }
        Err(format!("`{text}` is not a Hadoop release; write 1, 2, 3 or a number such as \"2.7.3\""))
    }

    fn show(&self, value: &Release) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        "release".into()
    }
}

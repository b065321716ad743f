//! A description for people.

use std::fmt::{Display, Formatter, Result};

use super::{Description, Durations, Tally};
use crate::display::numbers::thousands;
use crate::display::plot::Unit::{self, Bytes, Number, Seconds, Share};
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::io::table::excerpt;
use crate::stats::Summary;
use crate::workload::history::Outcome;

/// A moment later than this, in 2001, counts from 1970 and not from the start of a trace.
const DATED: f64 = 1e9;

impl Display for Description {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.write_timeline(f)?;
        write_tallies(f, "Users", &self.users, self.jobs)?;
        write_tallies(f, "Queues", &self.queues, self.jobs)?;
        self.write_table(f)?;
        self.write_shares(f)?;
        self.write_fits(f)?;
        if !self.missing.is_empty() {
            writeln!(f, "\nThis source cannot give: {}.", self.missing.join(", "))?;
        }
        if self.tasks.under_10_s.is_none() {
            writeln!(f, "For simulated times, run it with `--record tasks` and describe the result folder.")?;
        }
        Ok(())
    }
}

impl Description {
    fn write_timeline(&self, f: &mut Formatter<'_>) -> Result {
        let arrivals = &self.arrivals;
        write!(f, "Jobs       {} submitted over {}", count(self.jobs), Seconds.format(arrivals.span_s))?;
        for (&outcome, ended) in &self.outcomes {
            write!(f, ", {} {}", count(ended.jobs), word(outcome))?;
        }
        let (mean, peak, at) = (Number.format(arrivals.mean), count(arrivals.peak), moment(arrivals.peak_at_s));
        writeln!(f, "\nArrivals   mean {mean} in 10 min, peak {peak} from {at}")?;
        if arrivals.span_s > 1.5 * 86_400.0 {
            let busiest = arrivals.per_day.iter().map(|&(_, jobs)| jobs).max().unwrap_or(0);
            write!(f, "Days       {} with jobs, at most {} in one", count(arrivals.per_day.len()), count(busiest))?;
            match arrivals.daily_correlation {
                Some(correlation) => writeln!(f, ", correlation {correlation:.2} between one and the next")?,
                None => writeln!(f)?,
            }
        }
        if let Some(running) = &self.running {
            let (mean, peak, at) = (Number.format(running.mean), count(running.peak), moment(running.peak_at_s));
            writeln!(f, "Running    mean {mean}, peak {peak} at {at}")?;
        }
        if let Some(runs) = &self.recurrence {
            let [recurring, scripts, periodic, one_off] =
                [runs.recurring, runs.scripts, runs.periodic, runs.one_off].map(count);
            writeln!(f, "Recurring  {recurring} (scripts {scripts}, on a timetable {periodic}), one-off {one_off}")?;
        }
        Ok(())
    }

    fn durations(&self) -> Vec<(String, &Durations)> {
        let jobs = self.outcomes.iter().map(|(&outcome, ended)| (word(outcome), "jobs", &ended.start_to_finish_s));
        let tasks =
            [("map", "tasks", &self.tasks.maps.duration_s), ("reduce", "tasks", &self.tasks.reduces.duration_s)];
        let named = jobs.chain(tasks).map(|(which, what, times)| Some((format!("{which} {what}"), times.as_ref()?)));
        named.flatten().collect()
    }

    fn write_table(&self, f: &mut Formatter<'_>) -> Result {
        let (bytes, maps, reduces) = (&self.bytes, &self.tasks.maps, &self.tasks.reduces);
        let planned = |work: Option<Summary>| work.filter(|_| self.tasks.under_10_s.is_none());
        let per_job = [
            ("maps", Number, maps.per_job),
            ("reduces", Number, reduces.per_job),
            ("tasks", Number, self.tasks.per_job),
            ("nodes", Number, self.nodes_per_job),
            ("HDFS read", Bytes, bytes.input),
            ("shuffle", Bytes, bytes.shuffle),
            ("HDFS written", Bytes, bytes.output),
            ("local read", Bytes, bytes.local_read),
            ("local written", Bytes, bytes.local_written),
            ("planned map time", Seconds, planned(maps.work_per_job_s)),
            ("planned reduce time", Seconds, planned(reduces.work_per_job_s)),
        ];
        let rows = per_job.into_iter().filter_map(|(name, unit, summary)| Some((name.to_owned(), unit, summary?)));
        write_rows(f, "Per job", rows.collect())?;
        if let Some(spark) = &self.spark {
            let parts =
                [("Spark jobs", Some(spark.jobs)), ("stages", Some(spark.stages)), ("executors", spark.executors)];
            let rows = parts.into_iter().filter_map(|(name, summary)| Some((name.to_owned(), Number, summary?)));
            write_rows(f, "Per Spark application", rows.collect())?;
        }
        let rows = self.durations().into_iter().map(|(name, durations)| (name, Seconds, durations.summary));
        write_rows(f, "Start to finish", rows.collect())
    }

    fn write_shares(&self, f: &mut Formatter<'_>) -> Result {
        let mut shares = vec![
            (self.tasks.jobs_under_10, "of jobs have under 10 tasks".to_owned()),
            (self.bytes.output_under_64_mb, "of jobs write under 64 MB to HDFS".to_owned()),
            (self.tasks.under_10_s, "of tasks take under 10 s".to_owned()),
        ];
        for (kind, gini) in [("maps", &self.tasks.maps.gini), ("reduces", &self.tasks.reduces.gini)] {
            shares.extend(gini.iter().map(|gini| {
                let what = format!("of jobs with several {kind} have a Gini coefficient under {}", gini.bound);
                (Some(gini.under_bound), what)
            }));
        }
        let rows: Vec<_> = shares.into_iter().filter_map(|(share, what)| Some([Share.format(share?), what])).collect();
        if rows.is_empty() {
            return Ok(());
        }
        write!(f, "\n{}", TextTable::new([Right(6), Left(0)]).gap(1).with_rows(rows))
    }

    fn write_fits(&self, f: &mut Formatter<'_>) -> Result {
        let fitted: Vec<_> = self.durations().into_iter().filter(|(_, times)| !times.fits.is_empty()).collect();
        if fitted.is_empty() {
            return Ok(());
        }
        let mut table = TextTable::new([Left(20), Left(41), Right(5), Right(6)]);
        table.row(["Fits, the best first", "distribution, in seconds", "KS", "p"]);
        for (name, durations) in fitted {
            for (fit, name) in durations.fits.iter().zip([name.as_str(), "", ""]) {
                let [gap, p] = [fit.ks.statistic, fit.ks.p_value].map(|figure| format!("{figure:.3}"));
                table.row([format!("  {name}"), fit.distribution.to_string(), gap, p]);
            }
        }
        write!(f, "\n{table}")
    }
}

fn write_rows(f: &mut Formatter<'_>, title: &str, rows: Vec<(String, Unit, Summary)>) -> Result {
    if rows.is_empty() {
        return Ok(());
    }
    let mut table = TextTable::new([Left(22), Right(10)]).gap(1);
    table.row([title, "count", "mean", "median", "95%", "max", "total"]);
    for (name, unit, figures) in rows {
        let [mean, median, p95, max, total] =
            [figures.mean, figures.p50, figures.p95, figures.max, figures.total].map(|value| unit.format(value));
        let total = if unit == Seconds { String::new() } else { total };
        table.row([format!("  {name}"), count(figures.count), mean, median, p95, max, total]);
    }
    write!(f, "\n{table}")
}

fn write_tallies(f: &mut Formatter<'_>, title: &str, tallies: &[Tally], jobs: usize) -> Result {
    if tallies.is_empty() {
        return Ok(());
    }
    let with_share =
        |tally: &Tally| format!("{} {}", excerpt(tally.name.as_bytes()), Share.format(tally.jobs as f64 / jobs as f64));
    let busiest: Vec<_> = tallies.iter().take(3).map(with_share).collect();
    writeln!(
        f,
        "{title:<11}{}: {}{}",
        count(tallies.len()),
        busiest.join(", "),
        if tallies.len() > 3 { ", ..." } else { "" }
    )
}

fn count(number: usize) -> String {
    thousands(number as u64)
}

pub(super) fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Succeeded => "succeeded",
        Outcome::Failed => "failed",
        Outcome::Killed => "killed",
        Outcome::Unfinished => "unfinished",
    }
}

/// A date and time, or else the time since the trace's start.
pub(super) fn moment(seconds: f64) -> String {
    let minutes = (seconds / 60.0) as u64;
    match jiff::Timestamp::from_second(seconds as i64) {
        Ok(time) if seconds > DATED => time.strftime("%F %R UTC").to_string(),
        _ if minutes >= 1440 => format!("day {} {:02}:{:02}", minutes / 1440 + 1, minutes / 60 % 24, minutes % 60),
        _ => format!("{:02}:{:02}", minutes / 60, minutes % 60),
    }
}

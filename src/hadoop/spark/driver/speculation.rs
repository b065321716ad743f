//! Once most of a stage's tasks have finished, one that runs much longer than their median gets a second attempt on
//! another node.

use super::Acting;
use super::stages::StagePhase;
use crate::engine::state::Key;
use crate::hadoop::spark::messages::Due;
use crate::units::SimTime;

/// Spark looks for slow tasks this often, and takes none for slow that has run for less.
const INTERVAL: SimTime = SimTime::millis(100);

impl Acting<'_, '_> {
    #[inline]
    pub(super) fn schedule_speculation(&mut self, stage: u32) {
        let Some(speculation) = self.conf.speculation.filter(|_| !self.application.is_recorded) else { return };
        let (state, tasks) = (&self.state.stages[stage as usize], self.plan.stages[stage as usize].tasks);
        let enough = ((speculation.quantile * f64::from(tasks)) as u32).max(1);
        if state.missing > 0 && tasks - state.missing >= enough && !state.is_checked_for_speculation {
            self.stage(stage).is_checked_for_speculation = true;
            self.set_timer(self.cx.now() + INTERVAL, Due::Speculate(stage));
        }
    }

    pub(super) fn speculate(&mut self, stage: u32) {
        let (step, now) = (self.cx.step(), self.cx.now());
        self.stage(stage).is_checked_for_speculation = false;
        let done = self.tasks_of(stage).iter().filter(|task| task.done_on.is_some());
        let mut seconds: Vec<f32> = done.map(|task| task.seconds).collect();
        let is_running = self.state.stages[stage as usize].phase == StagePhase::Running;
        let Some(speculation) = self.conf.speculation.filter(|_| is_running && !seconds.is_empty()) else { return };
        let middle = seconds.len() / 2;
        let median = *seconds.select_nth_unstable_by(middle, f32::total_cmp).1;
        let threshold = SimTime::from_secs_f64(f64::from(median) * speculation.multiplier).max(INTERVAL);

        let tasks = self.tasks_of(stage);
        let alone = self.state.attempts.iter().filter(|(key, attempt)| {
            attempt.stage == stage && tasks[attempt.task as usize].running == 1 && !self.state.slow.contains(key)
        });
        let (slow, others): (Vec<_>, Vec<_>) =
            alone.map(|(key, it)| (key, it.start + threshold)).partition(|&(_, due)| due <= now);
        // Each look goes through all the stage's tasks, so they are spaced out where tasks are long.
        if let Some(due) = others.into_iter().map(|(_, due)| due).min() {
            self.stage(stage).is_checked_for_speculation = true;
            self.set_timer(due.max(now + INTERVAL.max(threshold / 32)), Due::Speculate(stage));
        }
        slow.iter().for_each(|&(key, _)| _ = self.state.slow.insert(step, key));
        if !slow.is_empty() {
            self.offer_all();
        }
    }

    /// Gives an executor's free cores to copies of the slow attempts on other nodes.
    pub(super) fn offer_for_speculation(&mut self, executor: u32) {
        let node = self.state.executors[executor as usize].node;
        while self.has_free_core(executor) {
            let suits = |key: &Key| {
                let slow = &self.state.attempts[*key];
                self.state.executors[slow.executor as usize].node != node
                    && self.state.stages[slow.stage as usize].phase == StagePhase::Running
            };
            let Some(key) = self.state.slow.iter().copied().find(suits) else { return };
            let slow = self.state.attempts[key];
            self.state.slow.remove(self.cx.step(), &key);
            self.launch(slow.stage, slow.task, executor, self.locality(slow.stage, slow.task, node));
        }
    }
}

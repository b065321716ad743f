//! Running one event, either for good or so that it can be undone.

use super::history::{Child, Outcome};
use super::messages::Message;
use super::worker::Worker;
use crate::engine::Model;
use crate::engine::calendar::Entry;
use crate::engine::pending::Slot;
use crate::engine::process::Executed;
use crate::engine::state::Step;
use crate::units::LpId;

impl<M: Model> Worker<'_, '_, M> {
    /// Runs the first pending event. If it is a straggler, rolls its LP back instead.
    #[inline(always)]
    pub(super) fn execute(&mut self, first: Entry) {
        let Slot { key, to: lp, .. } = *self.output.pending.slot(first.slot);
        let index = self.shared.locations[lp.index()].index;
        let newest = self.history.newest_since(&self.lps[index as usize], key.time);
        if newest.is_some_and(|newest| self.output.pending.slot(newest.slot).key > key) {
            return self.roll_back_for_straggler(index, key);
        }
        self.output.pending.dequeue(first);
        assert!(key >= self.last_safe, "a straggler came before a safe event");
        let local_of = |lp: LpId| self.lps.get(self.shared.locations.get(lp.index())?.index as usize);
        self.output.pending.prefetch(self.shared.model, |lp| Some(&local_of(lp)?.process.state));
        let local = &mut self.lps[index as usize];

        let is_safe = key.time < self.lbts.safe;
        let step = if is_safe { Step::UNLOGGED } else { self.next_step.take() };
        if !is_safe {
            self.history.visit(local, step);
        }
        let mark = local.process.mark(step);
        let event = self.output.pending.lend(first.slot);
        let executed = match local.suspended {
            true => Ok(Executed::CancelledTimer),
            false => local.process.execute(self.shared.model, (key, lp, &event), step, &mut self.output),
        };
        let outcome = match executed {
            Ok(Executed::Handled) => Outcome::Handled,
            Ok(Executed::CancelledTimer) => Outcome::Skipped,
            Err(error) => {
                self.output.discard();
                // A safe event's failure is sure to end the run, so its state no longer matters.
                if !is_safe {
                    local.process.rewind(mark);
                }
                self.has_failed |= is_safe;
                local.suspended = true;
                self.history.add_effect(step, (key, Err(Box::new(error.locate(lp, key.time)))));
                Outcome::Failed
            }
        };
        if !self.output.effects.is_empty() {
            self.output.effects.drain(..).for_each(|effect| self.history.add_effect(step, (key, Ok(effect))));
        }

        if is_safe {
            self.last_safe = key;
            self.safe_events += u64::from(outcome == Outcome::Handled);
            self.output.pending.release(first.slot);
            while let Some(sent) = self.output.pending.pop_staged() {
                match self.shared.locations[sent.to.index()].worker as usize {
                    worker if worker == self.id => self.output.pending.enqueue(sent),
                    worker => {
                        self.lbts.note_sent(sent.time);
                        self.outboxes.write(worker, sent.time, Message::Final(self.output.pending.withdraw(sent.slot)));
                    }
                }
            }
            return;
        }
        self.output.pending.put_back(first.slot, event);
        while let Some(sent) = self.output.pending.pop_staged() {
            let worker = self.shared.locations[sent.to.index()].worker;
            let id = if worker as usize == self.id {
                self.output.pending.enqueue(sent);
                sent.slot.into()
            } else {
                self.lbts.note_sent(sent.time);
                self.outboxes.message(worker as usize, self.output.pending.withdraw(sent.slot), key.time)
            };
            self.history.add_child(Child { worker, id });
        }
        self.history.push((local, index), key.time, first.slot, mark, outcome);
    }
}

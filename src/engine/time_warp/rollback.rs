//! Undoing one LP's events, and cancelling what they sent.

use super::history::Fate;
use super::mail::Letter;
use super::worker::Worker;
use crate::engine::Model;
use crate::engine::event::EventKey;
use crate::engine::pending::Status;

impl<M: Model> Worker<'_, '_, M> {
    /// Undoes the events that the LP ran before this straggler came, though they sort after it.
    #[cold]
    pub(super) fn roll_back_for_straggler(&mut self, resident: u32, straggler: EventKey) {
        self.roll_back(resident, straggler);
        self.annihilate_doomed();
    }

    /// Undoes every logged event from `key` on.
    pub(super) fn roll_back_all(&mut self, key: EventKey) {
        (0..self.residents.len() as u32).for_each(|resident| self.roll_back(resident, key));
        self.annihilate_doomed();
    }

    /// Annihilates the doomed events, first undoing those that have run. That can doom more, so this is a work list.
    pub(super) fn annihilate_doomed(&mut self) {
        while let Some(slot) = self.doomed.pop() {
            let doomed = self.output.pending.slot(slot);
            if doomed.status == Status::Processed {
                self.roll_back(self.shared.homes[doomed.to.index()].index, doomed.key);
            }
            self.output.pending.annihilate(slot);
        }
    }

    /// Undoes the LP's events from `key` on and queues them again. Their children are doomed or get anti-messages.
    fn roll_back(&mut self, index: u32, key: EventKey) {
        let resident = &mut self.residents[index as usize];
        let (mut oldest, mut undone) = (None, 0);
        while self
            .history
            .newest_since(resident, key.time)
            .is_some_and(|entry| self.output.pending.slot(entry.slot).key >= key)
        {
            let (entry, children) = self.history.undo_newest(resident);
            for child in children {
                match child.worker as usize {
                    worker if worker == self.id => self.doomed.push(child.id as u32),
                    worker => {
                        self.outlook.note_letter(entry.time);
                        self.outboxes.write(
                            worker,
                            entry.time,
                            Letter::AntiMessage { from: self.id as u32, number: child.id },
                        );
                    }
                }
            }
            self.output.pending.requeue(entry.slot);
            resident.suspended &= entry.fate != Fate::Failed;
            undone += usize::from(entry.fate != Fate::Skipped);
            oldest = Some(entry.mark);
        }
        if let Some(mark) = oldest {
            resident.process.rewind(mark);
            self.rolled_back[index as usize] += undone as u64;
            self.optimism.note_rollback(undone);
        }
    }
}

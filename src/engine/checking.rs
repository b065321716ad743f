//! The checking mode: each event runs forward, back and forward again, and the saved states are compared.

use serde::Serialize;

use super::process::{Executed, Process};
use super::sequential::{Delivery, OutputOf};
use super::state::Step;
use super::{Model, ModelError, encode};

pub(super) fn execute<M: Model>(
    model: &M,
    process: &mut Process<M::Lp>,
    delivery: Delivery<M>,
    next_step: &mut Step,
    output: &mut OutputOf<M>,
) -> Result<Executed, ModelError> {
    let before = image(process)?;
    let mark = process.mark(next_step.take());
    process.execute(model, delivery, mark.step, output)?;
    let after = outcome::<M>(process, output)?;

    output.discard();
    process.rewind(mark);
    if image(process)? != before {
        return Err(ModelError::new("undoing an event did not restore the state: keep it in rewindable containers"));
    }

    let executed = process.execute(model, delivery, next_step.take(), output)?;
    if outcome::<M>(process, output)? != after {
        return Err(ModelError::new("an event did something else when run again: it reads what is not in its state"));
    }
    process.commit(*next_step);
    Ok(executed)
}

fn outcome<M: Model>(process: &Process<M::Lp>, output: &OutputOf<M>) -> Result<Vec<u8>, ModelError> {
    image(&(process, output.pending.staged().collect::<Vec<_>>(), output.effects.len()))
}

fn image(value: &impl Serialize) -> Result<Vec<u8>, ModelError> {
    encode(value).map_err(ModelError::new)
}

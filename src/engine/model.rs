//! What a model author implements.

use std::fmt::Display;
use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::state::Rewind;
use super::{Context, Upcoming};
use crate::Error;
use crate::error::InputError;
use crate::units::{LpId, SimTime};

/// A simulation model. The value itself holds what never changes, and all workers share it.
pub trait Model: Sync {
    /// The state of one logical process. LPs of different kinds are variants of an enum. See
    /// [`rewindable!`](crate::rewindable).
    type Lp: Rewind + Serialize + DeserializeOwned + Send;
    /// A message or timer. Its `Hash` goes into the run's digest. An `f64` has none, so send its `to_bits()`.
    type Event: Hash + Serialize + DeserializeOwned + Send;
    /// Something that the outside world learns once the event that emitted it commits.
    type Effect: Send;

    /// How many LPs there are. They are numbered from 0.
    fn lp_count(&self) -> usize;

    /// What a profile calls an LP.
    fn lp_name(&self, lp: LpId) -> String {
        format!("logical process {lp}")
    }

    /// The least delay of any event that one LP sends to another. A shorter one is an error. It may be zero, but with
    /// more Time Warp can prove more events safe, and run them without undo logs.
    fn lookahead(&self) -> SimTime {
        SimTime::ZERO
    }

    /// The first of the *distant* LPs, which are numbered last, and the least delay of any event between one of them and
    /// another LP. It is their own longer [`lookahead`](Self::lookahead), and helps when they have workers of their own.
    fn distant_lps(&self) -> Option<(LpId, SimTime)> {
        None
    }

    /// Makes the LP `cx.lp()` at time zero, and sends its first events. It may not emit an effect.
    fn start(&self, cx: &mut Context<Self::Event, Self::Effect>) -> Self::Lp;

    /// Runs one event. It must depend on nothing but its arguments, and must always return.
    ///
    /// Under Time Warp it may meet a state that cannot really occur. It may then fail or panic: that is reported
    /// only if the event commits.
    fn handle(
        &self,
        lp: &mut Self::Lp,
        event: &Self::Event,
        cx: &mut Context<Self::Event, Self::Effect>,
    ) -> Result<(), ModelError>;

    /// May [`prefetch`](super::prefetch()) the state that an event will need. It changes no result, and pays once the
    /// state has outgrown the cache.
    ///
    /// Other events may yet come first or cancel this one, so it must not panic if the event does not fit the state.
    #[inline]
    fn prefetch(&self, lp: &Self::Lp, event: &Self::Event, upcoming: Upcoming) {
        let _ = (lp, event, upcoming);
    }

    /// Events from outside the LPs, in order of time, leaving out the first `skip`. They are drawn shortly before
    /// they are due and are never drawn twice, so they may come from a reader or be costly to make.
    ///
    /// A paused or restored run asks again, with a larger `skip`, and must get the rest of the same events.
    fn inputs(&self, skip: u64) -> Box<dyn Iterator<Item = Input<Self::Event>> + Send + '_> {
        let _ = skip;
        Box::new(std::iter::empty())
    }

    /// Completes an LP that was read from a saved run, for instance by looking up its plug-ins by name.
    fn restore(&self, lp: &mut Self::Lp) -> crate::Result<()> {
        let _ = lp;
        Ok(())
    }
}

/// An event from outside the LPs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Input<E> {
    /// When it happens.
    pub time: SimTime,
    /// Who receives it.
    pub to: LpId,
    /// What happens.
    pub event: E,
}

impl<E> Input<E> {
    /// `event`, for the LP `to` at `time`.
    pub fn new(time: SimTime, to: LpId, event: E) -> Self {
        Self { time, to, event }
    }
}

/// Why an event could not be handled. If the event commits, the run stops with this error.
#[derive(Debug)]
pub struct ModelError(Box<Error>);

impl ModelError {
    /// A fault in the model.
    #[cold]
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Error::Simulation(message.to_string())))
    }

    /// The error that the run ends with.
    pub(super) fn locate(self, lp: LpId, time: SimTime) -> Error {
        match *self.0 {
            Error::Simulation(message) => {
                Error::Simulation(format!("{message} (logical process {lp}, at {} s)", time.as_secs_f64()))
            }
            other => other,
        }
    }
}

impl From<InputError> for ModelError {
    /// Bad input that shows only once the model runs.
    fn from(error: InputError) -> Self {
        Self(Box::new(error.into()))
    }
}

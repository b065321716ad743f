//! A discrete-event engine that runs one model sequentially or on optimistic (Time Warp) worker threads, with the
//! same results either way. It knows nothing of networks or Hadoop.
//!
//! A [`Model`] is a set of logical processes (LPs) that share no state and send each other events. Its code only
//! runs forward: each LP keeps its state in the [containers](state) of this module, which undo themselves.
//!
//! ```
//! use howdah::engine::state::Cell;
//! use howdah::engine::{Context, Engine, Model, ModelError, Run, TimeWarp};
//! use howdah::units::{LpId, SimTime};
//!
//! /// Two LPs return a ball a hundred times.
//! struct Rally;
//!
//! impl Model for Rally {
//!     type Lp = Cell<u32>;
//!     type Event = u32;
//!     type Effect = LpId;
//!
//!     fn lp_count(&self) -> usize {
//!         2
//!     }
//!
//!     fn start(&self, cx: &mut Context<u32, LpId>) -> Cell<u32> {
//!         if cx.lp() == LpId(0) {
//!             cx.send(LpId(1), SimTime::secs(1), 1_u32);
//!         }
//!         Cell::new(0)
//!     }
//!
//!     fn handle(&self, hits: &mut Cell<u32>, &stroke: &u32, cx: &mut Context<u32, LpId>) -> Result<(), ModelError> {
//!         *hits.get_mut(cx.step()) += 1;
//!         match stroke {
//!             100 => cx.emit(cx.lp()),
//!             _ => cx.send(LpId(1 - cx.lp().0), SimTime::secs(1), stroke + 1),
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut winners = Vec::new();
//! let parallel = Run::new(&Rally, 1)?.finish(&Engine::TimeWarp(TimeWarp::new(2)), &mut winners)?;
//! let sequential = Run::new(&Rally, 1)?.finish(&Engine::Sequential, &mut ())?;
//! assert_eq!(winners, [(SimTime::secs(100), LpId(0))]);
//! assert_eq!(parallel.digest(), sequential.digest());
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! States and events of your own derive `Serialize` and `Deserialize`, so your crate needs `serde` 1 with its `derive`
//! feature. `docs/guides/write-a-model.md` has a model with timers, inputs and two kinds of LP, and saves it.

mod calendar;
mod checking;
mod context;
mod digest;
mod event;
mod input;
mod kernel;
mod lookahead;
mod model;
mod observer;
mod panics;
pub(crate) mod partition;
mod pending;
mod prefetch;
mod process;
mod profile;
mod random;
mod run;
mod sequential;
pub(crate) mod sharing;
pub mod state;
mod stats;
mod stopwatch;
mod time_warp;

pub use context::{Context, Timer};
pub(crate) use digest::{digest_of, mix};
pub use model::{Input, Model, ModelError};
pub use observer::{Observer, Progress};
pub use prefetch::{Upcoming, prefetch};
pub use profile::{Costs, LpCost, LpProfile, Profile};
pub use random::Stream;
pub use run::{Engine, Run};
pub(crate) use run::{decode, encode};
pub use stats::{EngineStats, Projection, WorkerStats};
pub(crate) use stopwatch::Stopwatch;
pub use time_warp::TimeWarp;

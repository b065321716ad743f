//! The one interface through which TCP calls both kinds of congestion control.

use super::{Ack, Congestion, CongestionControl, StatefulControl, Window};
use crate::network::packet::state::State;
use crate::units::SimTime;

/// A connection has a `state` only if the rule asks for one, so the others pay nothing for it.
pub(in crate::network::packet) trait Rule: Send + Sync {
    fn has_state(&self) -> bool;
    fn uses_ecn(&self) -> bool;
    fn needs_every_ack(&self) -> bool;
    fn start(&self, state: Option<&mut State>, window: &mut Window);
    fn observe(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack);
    fn grow(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack);
    fn reduce(&self, state: Option<&mut State>, window: &mut Window, signal: Congestion) -> f64;
    fn pause(&self, state: Option<&mut State>, window: &mut Window, time: SimTime);
    fn restart(&self, state: Option<&mut State>, window: &mut Window);
}

impl<C: CongestionControl> Rule for C {
    fn has_state(&self) -> bool {
        false
    }

    fn uses_ecn(&self) -> bool {
        CongestionControl::uses_ecn(self)
    }

    fn needs_every_ack(&self) -> bool {
        CongestionControl::needs_every_ack(self)
    }

    fn start(&self, _: Option<&mut State>, window: &mut Window) {
        CongestionControl::start(self, window);
    }

    fn observe(&self, _: Option<&mut State>, window: &mut Window, ack: &Ack) {
        CongestionControl::observe(self, window, ack);
    }

    fn grow(&self, _: Option<&mut State>, window: &mut Window, ack: &Ack) {
        CongestionControl::grow(self, window, ack);
    }

    fn reduce(&self, _: Option<&mut State>, window: &mut Window, signal: Congestion) -> f64 {
        CongestionControl::reduce(self, window, signal)
    }

    fn pause(&self, _: Option<&mut State>, window: &mut Window, time: SimTime) {
        CongestionControl::pause(self, window, time);
    }

    fn restart(&self, _: Option<&mut State>, window: &mut Window) {
        CongestionControl::restart(self, window);
    }
}

/// The value that each connection starts with a copy of.
pub(in crate::network::packet) struct PerConnection<C>(pub C);

impl<C: StatefulControl> PerConnection<C> {
    fn of<'a>(&self, state: Option<&'a mut State>) -> &'a mut C {
        state.expect("this rule asks for state").get(&self.0)
    }
}

impl<C: StatefulControl> Rule for PerConnection<C> {
    fn has_state(&self) -> bool {
        true
    }

    fn uses_ecn(&self) -> bool {
        self.0.uses_ecn()
    }

    fn needs_every_ack(&self) -> bool {
        self.0.needs_every_ack()
    }

    fn start(&self, state: Option<&mut State>, window: &mut Window) {
        self.of(state).start(window);
    }

    fn observe(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack) {
        self.of(state).observe(window, ack);
    }

    fn grow(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack) {
        self.of(state).grow(window, ack);
    }

    fn reduce(&self, state: Option<&mut State>, window: &mut Window, signal: Congestion) -> f64 {
        self.of(state).reduce(window, signal)
    }

    fn pause(&self, state: Option<&mut State>, window: &mut Window, time: SimTime) {
        self.of(state).pause(window, time);
    }

    fn restart(&self, state: Option<&mut State>, window: &mut Window) {
        self.of(state).restart(window);
    }
}

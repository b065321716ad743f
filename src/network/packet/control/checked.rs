//! Fails a run in which a registered congestion control computes NaN, which TCP would take for a window with no limit, or
//! a rate at which nothing would ever be sent.

use super::{Ack, Congestion, Rule, Window};
use crate::network::packet::state::State;
use crate::units::SimTime;

pub(in crate::network::packet) struct Checked<C> {
    pub name: String,
    pub control: C,
}

impl<C> Checked<C> {
    /// The engine reports a handler's panic as the failure of the run.
    #[inline]
    fn check(&self, method: &str, window: &Window) {
        let is_sound = !window.size.is_nan() && !window.threshold.is_nan();
        assert!(is_sound, "`{method}` of the transport {:?} gave a window that is not a number: {window:?}", self.name);
        assert!(
            window.rate > 0.0,
            "`{method}` of the transport {:?} gave a rate not above zero: {window:?}",
            self.name
        );
    }
}

impl<C: Rule> Rule for Checked<C> {
    fn has_state(&self) -> bool {
        self.control.has_state()
    }

    fn uses_ecn(&self) -> bool {
        self.control.uses_ecn()
    }

    fn needs_every_ack(&self) -> bool {
        self.control.needs_every_ack()
    }

    fn start(&self, state: Option<&mut State>, window: &mut Window) {
        self.control.start(state, window);
        self.check("start", window);
    }

    fn observe(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack) {
        self.control.observe(state, window, ack);
        self.check("observe", window);
    }

    fn grow(&self, state: Option<&mut State>, window: &mut Window, ack: &Ack) {
        self.control.grow(state, window, ack);
        self.check("grow", window);
    }

    fn reduce(&self, state: Option<&mut State>, window: &mut Window, signal: Congestion) -> f64 {
        let threshold = self.control.reduce(state, window, signal);
        self.check("reduce", &Window { threshold, ..*window });
        threshold
    }

    fn pause(&self, state: Option<&mut State>, window: &mut Window, time: SimTime) {
        self.control.pause(state, window, time);
        self.check("pause", window);
    }

    fn restart(&self, state: Option<&mut State>, window: &mut Window) {
        self.control.restart(state, window);
        self.check("restart", window);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::CongestionControl;

    /// Divides by a round trip that it has not measured yet.
    struct Hasty;

    impl CongestionControl for Hasty {
        fn grow(&self, window: &mut Window, _: &Ack) {
            window.size *= window.memory[0] / window.memory[1];
        }

        fn reduce(&self, window: &mut Window, _: Congestion) -> f64 {
            window.size / 2.0
        }
    }

    #[test]
    #[should_panic(expected = "`grow` of the transport \"hasty\" gave a window that is not a number")]
    fn a_window_that_is_not_a_number_names_its_transport_and_method() {
        let (checked, mut window) = (Checked { name: "hasty".into(), control: Hasty }, Window::new(8.0, f64::INFINITY));
        assert_eq!(checked.reduce(None, &mut window, Congestion::Loss), 4.0);
        checked.grow(None, &mut window, &Ack::default());
    }
}

//! Numbers, times and speeds in as few bytes as each needs: seven bits to a byte, the lowest first.

use crate::units::{Bytes, Rate, SimTime};

const MILLISECOND: u64 = SimTime::millis(1).0;

/// What a speed starts with. Any higher number is `TIMED` plus the milliseconds that a task takes over its bytes.
const NO_SPEED: u64 = 0;
const PLAIN: u64 = 1;
const TIMED: u64 = 2;

pub(super) struct Writer<'a>(pub &'a mut Vec<u8>);

impl Writer<'_> {
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    /// Most times are whole milliseconds. The lowest bit says whether nanoseconds follow.
    pub fn time(&mut self, time: SimTime) {
        let (millis, nanos) = (time.0 / MILLISECOND, time.0 % MILLISECOND);
        self.number(millis << 1 | u64::from(nanos > 0));
        if nanos > 0 {
            self.number(nanos);
        }
    }

    /// A drawn speed is a task's `bytes` over a time, which is far shorter to write.
    pub fn speed(&mut self, speed: Option<Rate>, bytes: Bytes) {
        let Some(speed) = speed else { return self.number(NO_SPEED) };
        let millis = u64::from((bytes.0 as f64 / speed.0 * 1e3).round() as u32);
        if millis > 0 && speed_of(bytes, millis).0.to_bits() == speed.0.to_bits() {
            self.number(TIMED + millis);
        } else {
            self.number(PLAIN);
            self.number(speed.0.to_bits());
        }
    }
}

pub(super) struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    pub fn number(&mut self) -> u64 {
        let (mut number, mut length) = (0, 0);
        loop {
            let byte = self.0[length];
            number |= u64::from(byte & 0x7f) << (7 * length);
            length += 1;
            if byte < 0x80 {
                self.0 = &self.0[length..];
                return number;
            }
        }
    }

    pub fn time(&mut self) -> SimTime {
        let first = self.number();
        SimTime((first >> 1) * MILLISECOND + if first & 1 == 1 { self.number() } else { 0 })
    }

    pub fn speed(&mut self, bytes: Bytes) -> Option<Rate> {
        match self.number() {
            NO_SPEED => None,
            PLAIN => Some(Rate(f64::from_bits(self.number()))),
            timed => Some(speed_of(bytes, timed - TIMED)),
        }
    }
}

fn speed_of(bytes: Bytes, millis: u64) -> Rate {
    Rate(bytes.0 as f64 / SimTime::millis(millis).as_secs_f64())
}

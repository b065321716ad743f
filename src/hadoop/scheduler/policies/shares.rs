//! Weighted max-min shares: each claimant gets its weight times one level, kept between its floor and its ceiling.

use crate::hadoop::resources::Resources;

/// A level at which every claimant that has a weight is at its ceiling.
pub(super) const BRIMMING: f64 = 1e30;

#[derive(Debug, Clone, Copy)]
pub(super) struct Claimant {
    pub weight: f64,
    pub floor: Resources,
    pub ceiling: Resources,
}

/// The share for one unit of weight, in slots or MiB and in vcores.
pub(super) type Level = [f64; 2];

fn parts(amount: Resources) -> [f64; 2] {
    [amount.units as f64, amount.vcores as f64]
}

impl Claimant {
    /// Its share, rounded down.
    pub fn share(&self, level: Level) -> Resources {
        let [units, vcores] = level.map(|level| (self.weight * level + 1e-6) as u64);
        (self.floor + (Resources { units, vcores } - self.floor)).within(self.ceiling)
    }
}

/// The level at which the shares add up to `total`. Others with no floor or ceiling weigh `unbounded` together.
pub(super) fn level(total: Resources, claimants: &[Claimant], unbounded: f64) -> Level {
    [0, 1].map(|part| {
        let total = parts(total)[part];
        if total == 0.0 {
            return 0.0;
        }
        // The sum of the shares is piecewise linear in the level. These are the bends, with the change of slope.
        let (mut sum, mut bends) = (0.0, Vec::with_capacity(2 * claimants.len()));
        for claimant in claimants {
            let ceiling = parts(claimant.ceiling)[part].min(2.0 * total);
            let (floor, weight) = (parts(claimant.floor)[part].min(ceiling), claimant.weight);
            sum += floor;
            if weight > 0.0 && floor < ceiling {
                bends.extend([(floor / weight, weight), (ceiling / weight, -weight)]);
            }
        }
        bends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut level, mut slope) = (0.0, unbounded);
        for (bend, change) in bends {
            let at_bend = sum + slope * (bend - level);
            if at_bend >= total {
                break;
            }
            (sum, level, slope) = (at_bend, bend, slope + change);
        }
        match total - sum {
            short if short <= 0.0 => level,
            short if slope > 1e-9 => level + short / slope,
            _ => BRIMMING,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The shares of 100 slots among claimants given as weight, floor and ceiling.
    fn divide<const N: usize>(claimants: [(f64, u64, u64); N], unbounded: f64) -> [u64; N] {
        let slots = |count| Resources::SLOT * count;
        let claimants =
            claimants.map(|(weight, floor, ceiling)| Claimant { weight, floor: slots(floor), ceiling: slots(ceiling) });
        let level = level(slots(100), &claimants, unbounded);
        claimants.map(|claimant| claimant.share(level).units)
    }

    #[test]
    fn shares_follow_the_weights_between_floors_and_ceilings() {
        const ANY: u64 = u64::MAX;
        assert_eq!(divide([(3.0, 0, ANY), (1.0, 0, ANY)], 0.0), [75, 25]);
        assert_eq!(divide([(3.0, 0, ANY), (1.0, 40, ANY)], 0.0), [60, 40]);
        assert_eq!(divide([(1.0, 0, 10), (1.0, 0, ANY), (2.0, 0, ANY)], 0.0), [10, 30, 60]);
        assert_eq!(divide([(1.0, 0, 10), (0.1, 0, 20)], 0.0), [10, 20]);
        assert_eq!(divide([(1.0, 80, ANY), (1.0, 70, ANY), (1.0, 0, ANY)], 0.0), [80, 70, 0]);
        assert_eq!(divide([(0.0, 5, ANY), (1.0, 50, 30), (1.0, 0, ANY)], 0.0), [5, 30, 65]);
        assert_eq!(divide([(1.0, 0, 10), (1.0, 0, ANY)], 2.0), [10, 30]);
    }
}

//! What maps that combined twice show of how their keys repeat.

use crate::units::Bytes;
use crate::workload::history::Counters;

/// The maps of a job whose final merge combined their spills again.
#[derive(Clone, Copy)]
pub(crate) struct Recombined {
    /// What one of them emitted, on average.
    pub emitted: Bytes,
    /// The records in their spills over those in their final files: how many spills a key was in.
    pub repeats: f64,
}

impl Recombined {
    pub fn of<'a>(maps: impl Iterator<Item = &'a Counters>) -> Option<Self> {
        // The combiner took in the emitted records and then the spilled ones, and put out the spilled and the final.
        let parts = |map: &Counters| {
            let spilled = map.combine_input_records?.checked_sub(map.output_records?).filter(|&it| it > 0)?;
            let kept = map.combine_output_records?.checked_sub(spilled).filter(|&it| it > 0)?;
            Some([1, map.map_output?.0, spilled, kept].map(|count| count as f64))
        };
        let add = |sum: [f64; 4], map: [f64; 4]| std::array::from_fn(|part| sum[part] + map[part]);
        let [maps, emitted, spilled, kept] = maps.filter_map(parts).reduce(add)?;
        (spilled > kept).then(|| Self { emitted: Bytes((emitted / maps) as u64), repeats: spilled / kept })
    }
}

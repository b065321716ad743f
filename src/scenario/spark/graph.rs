//! Resolves the names by which an application's stages refer to each other and to their jobs.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;

use super::Result;
use super::stage::{JOB, NAME, PARENTS, StageEntry};
use crate::scenario::section::Section;
use crate::scenario::spelling::nearest;
use crate::units::{Bytes, Rate};

/// How much of a long cycle an error shows.
const NAMED_AT_EACH_END: usize = 4;

/// The stages, each after its parents, and the names of their jobs.
pub(super) fn read(sections: &[Section], variation: f64, core_speed: Rate) -> Result<(Vec<StageEntry>, Vec<String>)> {
    let mut names = IndexSet::new();
    for (section, number) in sections.iter().zip(1_u32..) {
        let name = section.read_or(&NAME, number.to_string())?;
        if !names.insert(name.clone()) {
            return Err(section.error("name", format_args!("the application already has a stage named `{name}`")));
        }
    }
    let (mut stages, mut jobs, mut job) = (Vec::new(), IndexSet::new(), "1".to_owned());
    for (section, place) in sections.iter().zip(0..) {
        let mut stage = StageEntry::read(section, place, variation, core_speed)?;
        job = section.read_or(&JOB, job)?;
        stage.job = jobs.insert_full(job.clone()).0 as u32;
        let find = |name: &String| {
            names.get_index_of(name).map(|place| place as u32).ok_or_else(|| {
                let error = section.error("parents", format_args!("the application has no stage named `{name}`"));
                let near = nearest(name, names.iter().map(String::as_str));
                near.map_or(error.clone(), |near| error.remedy(format_args!("did you mean `{near}`?")))
            })
        };
        let named: BTreeSet<u32> = section.names(&PARENTS)?.iter().map(find).collect::<Result<_>>()?;
        let before = place.checked_sub(1).filter(|_| !section.has("parents") && stage.input == Bytes::ZERO);
        stage.parents = named.into_iter().chain(before).collect();
        section.finish()?;
        stages.push(stage);
    }
    let order = parents_first(&stages, sections, &names)?;
    for (stage, section) in stages.iter().zip(sections) {
        if let Some(&parent) = stage.parents.iter().find(|&&parent| stages[parent as usize].job > stage.job) {
            let cause = format!("stage `{}` is of a later job", names[parent as usize]);
            return Err(section.error("parents", cause).remedy("move it to the first job that needs it"));
        }
    }
    let places: HashMap<u32, u32> = order.into_iter().zip(0..).collect();
    stages.iter_mut().flat_map(|stage| &mut stage.parents).for_each(|parent| *parent = places[&*parent]);
    stages.sort_by_key(|stage| places[&stage.id]);
    Ok((stages, jobs.into_iter().collect()))
}

/// An order of the stages that keeps theirs where it can. It is an error if they wait in a cycle.
fn parents_first(stages: &[StageEntry], sections: &[Section], names: &IndexSet<String>) -> Result<Vec<u32>> {
    let (mut order, mut is_placed, mut path) = (Vec::new(), vec![false; stages.len()], IndexSet::new());
    let mut next_parent = vec![0; stages.len()];
    for start in 0..stages.len() {
        path.extend((!is_placed[start]).then_some(start));
        while let Some(&last) = path.last() {
            let Some(parent) = stages[last].parents.get(next_parent[last]).map(|&parent| parent as usize) else {
                is_placed[last] = true;
                order.extend(path.pop().map(|stage| stage as u32));
                continue;
            };
            next_parent[last] += 1;
            if !is_placed[parent] && !path.insert(parent) {
                let cycle = path.iter().skip_while(|&&stage| stage != parent).chain([&parent]);
                let mut cycle = Vec::from_iter(cycle.map(|&stage| names[stage].as_str()));
                if cycle.len() > 2 * NAMED_AT_EACH_END + 1 {
                    cycle.splice(NAMED_AT_EACH_END..cycle.len() - NAMED_AT_EACH_END, ["..."]);
                }
                let cycle = cycle.join(" needs ");
                let error = sections[last].error("parents", format_args!("the stages wait in a cycle: {cycle}"));
                return Err(
                    error.remedy("a stage with no `input` and no `parents` has the one before it as its parent")
                );
            }
        }
    }
    Ok(order)
}

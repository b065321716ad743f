//! The pools among which a Spark application shares its executors in FAIR mode: `[[cluster.spark_pool]]`, and Spark's
//! own `fairscheduler.xml`.

use std::collections::BTreeMap;
use std::path::Path;

use super::form::{Choice, Text, Whole};
use super::key::keys;
use super::section::{Given, Section};
use crate::conf::{Rank, Source};
use crate::error::InputError;
use crate::hadoop::SparkPool;
use crate::io::decode;
use crate::io::xml::{XmlFile, text_of};

const LIST: &str = "spark_pool";
/// The file's elements, each with the key that it stands for.
const ELEMENTS: [(&str, &str); 3] = [("weight", "weight"), ("minShare", "min_share"), ("schedulingMode", "order")];

keys! {
    KEYS {
        /// The name by which jobs choose it. Those that name none are in `default`.
        NAME: Text = "name", Text, needs [Spark];
        /// Its share of the cores against the other pools.
        WEIGHT: Whole = "weight", Whole(1, i32::MAX as u32), default 1, needs [Spark, FairPools];
        /// With fewer running tasks than this, it comes first.
        MIN_SHARE: Whole = "min_share", Whole(0, i32::MAX as u32), default 0, needs [Spark, FairPools];
        /// How its own stages share its cores.
        ORDER: Choice<'static, bool> = "order", Choice(&[("fifo", false), ("fair", true)]), default false,
            needs [Spark, FairPools];
    }
}

/// The pools by name. `conf_dir` is where to look for the file.
pub(super) fn read(cluster: &Section, conf_dir: Option<&Path>) -> Result<BTreeMap<String, SparkPool>, InputError> {
    let mut entries = BTreeMap::new();
    for entry in cluster.entries(LIST)? {
        let name = entry.read_optional(&NAME)?.ok_or_else(|| entry.error("name", "is missing"))?;
        if entries.contains_key(&name) {
            return Err(entry.error("name", format_args!("the pool `{name}` is declared twice")));
        }
        entries.insert(name, entry);
    }
    if let Some(path) = conf_dir.and_then(|folder| decode::find(folder, "fairscheduler.xml")) {
        let file = XmlFile::read(&path)?;
        let document = file.parse(&["allocations"])?;
        for pool in document.descendants().filter(|node| node.has_tag_name("pool")) {
            let source = |node| Source::new(Rank::Xml, file.place(node));
            let name = pool.attribute("name").ok_or_else(|| file.error(pool, "this <pool> has no name"))?;
            let entry = entries.entry(name.into()).or_insert_with(|| cluster.extra_entry(LIST, name, &source(pool)));
            for element in pool.children().filter(|node| node.is_element()) {
                let tag = element.tag_name().name();
                match ELEMENTS.iter().find(|(known, _)| *known == tag) {
                    Some((_, key)) => {
                        entry.offer(key, Some(Given { value: text_of(element).trim(), source: source(element) }));
                    }
                    None => cluster.record.warn(source(element), format_args!("Spark ignores <{tag}>")),
                }
            }
        }
    }
    let pool = |(name, entry): (String, Section)| {
        let (weight, min_share) = (entry.read(&WEIGHT)?, entry.read(&MIN_SHARE)?);
        let pool = SparkPool { weight, min_share, is_fair: entry.read(&ORDER)? };
        entry.finish().map(|()| (name, pool))
    };
    entries.into_iter().map(pool).collect()
}

//! Each kind of text file, with a small synthetic sample and the way to read it.

use std::path::Path;

use howdah::report::partition_map;
use howdah::scenario::{self, Overrides, Scenario};
use howdah::simulation::Simulation;
use howdah::study::sweep::Sweep;
use howdah::study::{Pace, Study};
use howdah::traffic::Model;
use howdah::traffic::capture::{Capture, FlowTable, Options};
use howdah::{Error, Result};

pub struct Reader {
    pub name: &'static str,
    pub sample: &'static str,
    /// What the file means, as text that does not depend on its path or its lines.
    pub read: fn(&Path) -> Result<String>,
}

impl Reader {
    /// Reads a file that has this content, and a space and an accent in its name.
    pub fn on(&self, content: impl AsRef<[u8]>) -> Result<String> {
        let file = tempfile::NamedTempFile::with_prefix("entrée ").unwrap();
        std::fs::write(&file, content).unwrap();
        (self.read)(file.path())
    }

    #[track_caller]
    pub fn assert_same(&self, content: impl AsRef<[u8]>, clean: &str) {
        let shown = String::from_utf8_lossy(content.as_ref());
        let read = self.on(&content).unwrap_or_else(|error| panic!("{}: {error}\n{shown}", self.name));
        assert!(read == self.on(clean).unwrap(), "{}: this is misread:\n{shown}", self.name);
    }

    /// Gives the message.
    #[track_caller]
    pub fn assert_refuses(&self, content: impl AsRef<[u8]>, words: &[&str]) -> String {
        let Err(Error::Input(error)) = self.on(content) else { panic!("{}: not refused for {words:?}", self.name) };
        let message = error.to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{}: {message}", self.name);
        message
    }
}

/// A scenario of one job whose `key` is the file.
fn scenario_with(key: &str, path: &Path, more: &[(&str, &str)]) -> Result<String> {
    let overrides = Overrides::default().with_keys(more.iter().copied()).with_keys([(key, path.display().to_string())]);
    let toml = "[[workload.job]]\ninput = '1 GB'\nshuffle = '1 GB'";
    let loaded = scenario::load_str(toml, "s.toml", Path::new(""), &overrides)?;
    built(&loaded.scenario)
}

fn queues(policy: &str, path: &Path) -> Result<String> {
    let more = [("scheduler.policy", policy), ("cluster.resources", "containers")];
    scenario_with("scheduler.allocation_file", path, &more)
}

/// A scenario that loads must also build.
fn built(scenario: &Scenario) -> Result<String> {
    Simulation::new(scenario)?;
    Ok(format!("{scenario:?}"))
}

fn planned(path: &Path) -> Result<String> {
    let (study, folder) = (Study::read(path, &Overrides::default())?, tempfile::tempdir().unwrap());
    let sweep = Sweep::prepare(&study, folder.path(), Pace::default(), &())?;
    Ok(format!("{:?}", (study.seeds(), sweep.points())))
}

fn captured(path: &Path) -> Result<String> {
    Ok(format!("{:?}", Capture::read(&[path.into()], &Options::default())?.table))
}

pub const SCENARIO: Reader = Reader {
    name: "scenario",
    sample: include_str!("samples/scenario.toml"),
    read: |path| built(&scenario::load(path, &Overrides::default())?.scenario),
};
pub const STUDY: Reader = Reader { name: "study", sample: include_str!("samples/study.toml"), read: planned };
pub const SITE: Reader = Reader {
    name: "Hadoop XML",
    sample: include_str!("samples/site.xml"),
    read: |path| scenario_with("hadoop.job_conf", path, &[]),
};
pub const FAIR: Reader =
    Reader { name: "Fair queues", sample: include_str!("samples/fair.xml"), read: |path| queues("fair", path) };
pub const RACKS: Reader = Reader {
    name: "rack table",
    sample: "node1 /rack1\nnode2 /rack1\n10.0.0.3 /rack2\n",
    read: |path| scenario_with("cluster.rack_table", path, &[]),
};
pub const EDGES: Reader = Reader {
    name: "edge list",
    sample: "from,to,rate,delay\nhost0,left\nhost1,left,2.5 Gbit/s\nhost2,right\nleft,right,10 Gbit/s,5 us\n",
    read: |path| scenario_with("network.graph", path, &[("network.topology", "graph")]),
};

pub const ALL: [Reader; 17] = [
    SCENARIO,
    STUDY,
    SITE,
    FAIR,
    RACKS,
    EDGES,
    Reader {
        name: "Capacity queues",
        sample: include_str!("samples/capacity.xml"),
        read: |path| queues("capacity", path),
    },
    Reader {
        name: "SWIM trace",
        sample: "job0\t49\t49\t740773\t2339561\t627471\njob1\t101.5\t52\t7e9\t0\t1700537\n",
        read: |path| scenario_with("workload.swim", path, &[]),
    },
    Reader {
        name: "flow list",
        sample: "src,dst,bytes,start_s\n3,1,10000,0\n0,2,1.5e9,0.25\n",
        read: |path| scenario_with("workload.flows", path, &[]),
    },
    Reader {
        name: "size distribution",
        sample: "bytes,cumulative_share\n1000,0.25\n3000,0.75\n90000,1\n",
        read: |path| scenario_with("workload.traffic.sizes", path, &[]),
    },
    Reader {
        name: "partition map",
        sample: "format = 1\nparts = 2\nassignment = [\n  0, # site 0\n  1,\n  1,\n]\n",
        read: |path| Ok(format!("{:?}", partition_map::read(path, 3)?.assignment())),
    },
    Reader {
        name: "traffic model",
        sample: include_str!("samples/model.toml"),
        read: |path| Ok(Model::read(path)?.to_string()),
    },
    Reader {
        name: "flow table",
        sample: "job,kind,src,dst,bytes,start_s,finish_s,hop\nj,shuffle,a,b,100,0.5,2,\nj,hdfs_write,b,c,7000,3,4,1\n",
        read: |path| Ok(format!("{:?}", FlowTable::read(path)?)),
    },
    Reader {
        name: "workload file",
        sample: include_str!("samples/workload.jsonl"),
        read: |path| scenario_with("workload.jobs", path, &[]),
    },
    Reader { name: "sflowtool", sample: include_str!("samples/sflowtool.csv"), read: captured },
    Reader { name: "nfdump", sample: include_str!("samples/nfdump.csv"), read: captured },
    Reader { name: "clienttrace", sample: include_str!("samples/clienttrace.log"), read: captured },
];

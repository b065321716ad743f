//! What a setting needs in order to matter.

/// Something that a scenario may lack. A key or property that needs it then has no effect, and the user is told so.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Jobs,
    Spark,
    FairPools,
    ObjectStore,
    Reduces,
    Fetches,
    ModelledTasks,
    RealTasks,
    Transfers,
    Splits,
    Hdfs,
    Replicas,
    ReplicatedOutput,
    Compression,
    Combiner,
    SlowNodes,
    Losses,
    Failures,
    Slots,
    Containers,
    SkewedPlacement,
    FlowList,
    TimedFlows,
    Trace,
    RecordedJobs,
    Fair,
    Capacity,
    Queues,
    RoundRobin,
    Preemption,
    LeafSpine,
    FatTree,
    CamCube,
    DCell,
    Graph,
    FlowModel,
    Packets,
    Red,
    Dctcp,
}

impl Need {
    /// Whether a scenario with no jobs lacks it, whatever else that has.
    pub(crate) fn implies_jobs(self) -> bool {
        use Need::*;
        let is_of_topology = matches!(self, LeafSpine | FatTree | CamCube | DCell | Graph);
        !is_of_topology && !matches!(self, Transfers | FlowList | TimedFlows | FlowModel | Packets | Red | Dctcp)
    }

    /// Its name in the reference.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::Spark => "Spark",
            Self::FairPools => "FAIR pools",
            Self::ObjectStore => "object store",
            Self::Reduces => "reduces",
            Self::Fetches => "fetches",
            Self::ModelledTasks => "modelled",
            Self::RealTasks => "real",
            Self::Transfers => "transfers",
            Self::Splits => "splits",
            Self::Hdfs => "HDFS",
            Self::Replicas => "replicas",
            Self::ReplicatedOutput => "output replicas",
            Self::Compression => "compression",
            Self::Combiner => "combiner",
            Self::SlowNodes => "slow nodes",
            Self::Losses => "losses",
            Self::Failures => "failures",
            Self::Slots => "slots",
            Self::Containers => "containers",
            Self::SkewedPlacement => "skewed",
            Self::FlowList => "flows",
            Self::TimedFlows => "timed flows",
            Self::Trace => "trace",
            Self::RecordedJobs => "histories",
            Self::Fair => "Fair",
            Self::Capacity => "Capacity",
            Self::Queues => "queues",
            Self::RoundRobin => "round-robin",
            Self::Preemption => "preemption",
            Self::LeafSpine => "leaf-spine",
            Self::FatTree => "fat-tree",
            Self::CamCube => "CamCube",
            Self::DCell => "DCell",
            Self::Graph => "graph",
            Self::FlowModel => "flow model",
            Self::Packets => "packets",
            Self::Red => "RED",
            Self::Dctcp => "DCTCP",
        }
    }
}

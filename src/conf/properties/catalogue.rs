//! Every modelled Hadoop property but the schedulers' and the resource types'.

use super::forms::{ByteCount, IfPositive, Interval, IntervalOrNever, JavaOptions, UnlessMinusOne, UnlessZero};
use crate::conf::form::{Number, Switch, Text, Whole};
use crate::units::SimTime;

const INT: u32 = i32::MAX as u32;
const MILLISECOND: SimTime = SimTime::millis(1);
const SECOND: SimTime = SimTime::secs(1);
pub(crate) const MAX_SLOTS: u32 = 10_000;
pub(crate) const MAX_CORES: u32 = 10_000;
pub(crate) const MAX_REPLICATION: u32 = 512;
pub(crate) const MAX_REDUCES: u32 = 20_000_000;

super::declaration::properties! {
    "HDFS and splits", Job {
        /// The block size.
        BLOCK_SIZE = "dfs.blocksize" | "dfs.block.size", ByteCount(1024), ["64m", "128m", "128m"], Always,
            needs [ModelledTasks];
        /// Replicas of input and output, and never more than the nodes.
        REPLICATION = "dfs.replication", Whole(1, MAX_REPLICATION), ["3"; 3], Always, needs [ModelledTasks, Replicas];
        /// The smallest split.
        SPLIT_MIN = "mapreduce.input.fileinputformat.split.minsize" | "mapred.min.split.size",
            ByteCount(0), ["0"; 3], Always, needs [ModelledTasks, Splits];
        /// The largest split.
        SPLIT_MAX = "mapreduce.input.fileinputformat.split.maxsize" | "mapred.max.split.size",
            ByteCount(1), ["9223372036854775807"; 3], Always, needs [ModelledTasks, Splits];
    }

    "The job", Job {
        /// Reduces of a job with a shuffle. -1 counts as unset.
        REDUCES = "mapreduce.job.reduces" | "mapred.reduce.tasks", UnlessMinusOne(MAX_REDUCES), ["1"; 3], Always,
            needs [ModelledTasks];
        /// Stands for `workload.queue`.
        QUEUE = "mapreduce.job.queuename" | "mapred.job.queue.name", Text, [""; 3], Always;
        /// Stands for `workload.priority`.
        PRIORITY = "mapreduce.job.priority" | "mapred.job.priority", Text, ["NORMAL"; 3], Always;
        /// Runs a setup task before the job and a cleanup task after it.
        SETUP_AND_CLEANUP = "mapreduce.job.committer.setup.cleanup.needed"
            | "mapred.committer.job.setup.cleanup.needed",
            Switch, ["true"; 3], Slots;
        /// Compresses the job's output.
        COMPRESS_OUTPUT = "mapreduce.output.fileoutputformat.compress" | "mapred.output.compress",
            Switch, ["false"; 3], Always, needs [ModelledTasks, RealTasks, Hdfs];
    }

    "The map side", Job {
        /// The sort buffer, in MiB.
        SORT_MB = "mapreduce.task.io.sort.mb" | "io.sort.mb", Whole(1, 2047), ["100"; 3], Always,
            needs [Reduces, ModelledTasks, RealTasks];
        /// Streams in one merge pass, on both sides.
        SORT_FACTOR = "mapreduce.task.io.sort.factor" | "io.sort.factor", Whole(2, INT), ["10"; 3], Always,
            needs [Reduces, ModelledTasks, RealTasks];
        /// The share of the buffer at which a spill starts.
        SPILL_PERCENT = "mapreduce.map.sort.spill.percent" | "io.sort.spill.percent",
            Number(0.01, 1.0), ["0.8"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
        /// The share of the buffer kept for metadata.
        RECORD_PERCENT = "io.sort.record.percent", Number(0.01, 0.99), ["0.05", "", ""], Hadoop1,
            needs [Reduces, ModelledTasks, RealTasks];
        /// The fewest spills for which the final merge combines again.
        COMBINE_MIN_SPILLS = "mapreduce.map.combine.minspills" | "min.num.spills.for.combine",
            Whole(0, INT), ["3"; 3], Always, needs [Reduces, ModelledTasks, RealTasks, Combiner];
        /// Compresses spills and the shuffle.
        COMPRESS_MAP_OUTPUT = "mapreduce.map.output.compress" | "mapred.compress.map.output",
            Switch, ["false"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
    }

    "The reduce side", Job {
        /// The share of maps that finish before reduces are asked for.
        SLOWSTART = "mapreduce.job.reduce.slowstart.completedmaps" | "mapred.reduce.slowstart.completed.maps",
            Number(0.0, 1.0), ["0.05"; 3], Always, needs [Reduces, RealTasks];
        /// Fetchers in each reduce.
        PARALLEL_COPIES = "mapreduce.reduce.shuffle.parallelcopies" | "mapred.reduce.parallel.copies",
            Whole(1, 10_000), ["5"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
        /// The share of the heap that holds fetched segments.
        SHUFFLE_BUFFER = "mapreduce.reduce.shuffle.input.buffer.percent" | "mapred.job.shuffle.input.buffer.percent",
            Number(0.0, 1.0), ["0.7"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
        /// The share of that buffer above which a segment goes straight to disk.
        SHUFFLE_SEGMENT = "mapreduce.reduce.shuffle.memory.limit.percent", Number(0.0, 1.0), ["0.25"; 3], SinceHadoop2,
            needs [Reduces, ModelledTasks, RealTasks];
        /// The share of that buffer at which it is merged to disk.
        SHUFFLE_MERGE = "mapreduce.reduce.shuffle.merge.percent" | "mapred.job.shuffle.merge.percent",
            Number(0.0, 1.0), ["0.66"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
        /// The number of segments at which it is merged; 0 for no limit.
        MERGE_SEGMENTS = "mapreduce.reduce.merge.inmem.threshold" | "mapred.inmem.merge.threshold",
            IfPositive(INT), ["1000", "", ""], Hadoop1, needs [Reduces, ModelledTasks, RealTasks];
        /// The share of memory that may hold input during the reduce.
        REDUCE_BUFFER = "mapreduce.reduce.input.buffer.percent" | "mapred.job.reduce.input.buffer.percent",
            Number(0.0, 1.0), ["0"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
    }

    "Each kind of task", Job {
        /// Its last `-Xmx` is the heap, unless the kind of task has options of its own.
        CHILD_OPTIONS = "mapred.child.java.opts", JavaOptions, ["-Xmx200m", "-Xmx200m", ""], Always, needs [RealTasks];
        /// The same for maps alone.
        MAP_OPTIONS = "mapreduce.map.java.opts" | "mapred.map.child.java.opts", JavaOptions, [""; 3], Always,
            needs [RealTasks];
        /// The same for reduces alone.
        REDUCE_OPTIONS = "mapreduce.reduce.java.opts" | "mapred.reduce.child.java.opts", JavaOptions, [""; 3], Always,
            needs [Reduces, RealTasks];
        /// Heap over container, where only one of them is given.
        HEAP_RATIO = "mapreduce.job.heap.memory-mb.ratio", Number(0.01, 1.0), ["", "", "0.8"], Hadoop3,
            needs [RealTasks];
        /// A map's request, in MiB.
        MAP_MEMORY = "mapreduce.map.memory.mb" | "mapred.job.map.memory.mb",
            IfPositive(INT), ["", "1024", "-1"], Containers, needs [RealTasks];
        /// A reduce's request, in MiB.
        REDUCE_MEMORY = "mapreduce.reduce.memory.mb" | "mapred.job.reduce.memory.mb",
            IfPositive(INT), ["", "1024", "-1"], Containers, needs [Reduces, RealTasks];
        /// A map's vcores.
        MAP_VCORES = "mapreduce.map.cpu.vcores", Whole(1, INT), ["1"; 3], Containers, needs [RealTasks];
        /// A reduce's vcores.
        REDUCE_VCORES = "mapreduce.reduce.cpu.vcores", Whole(1, INT), ["1"; 3], Containers, needs [Reduces, RealTasks];
        /// Speculates on slow maps.
        MAP_SPECULATIVE = "mapreduce.map.speculative" | "mapred.map.tasks.speculative.execution",
            Switch, ["true"; 3], Always, needs [ModelledTasks, RealTasks];
        /// Speculates on slow reduces.
        REDUCE_SPECULATIVE = "mapreduce.reduce.speculative" | "mapred.reduce.tasks.speculative.execution",
            Switch, ["true"; 3], Always, needs [Reduces, ModelledTasks, RealTasks];
        /// Failed attempts of one map that fail the job.
        MAP_ATTEMPTS = "mapreduce.map.maxattempts" | "mapred.map.max.attempts", Whole(1, 1000), ["4"; 3], Always,
            needs [Failures];
        /// The same for a reduce.
        REDUCE_ATTEMPTS = "mapreduce.reduce.maxattempts" | "mapred.reduce.max.attempts",
            Whole(1, 1000), ["4"; 3], Always, needs [Reduces, Failures];
        /// The most maps of a job at once; 0 for no limit.
        MAP_LIMIT = "mapreduce.job.running.map.limit", UnlessZero(INT), ["0"; 3], SinceHadoop2;
        /// The same for reduces.
        REDUCE_LIMIT = "mapreduce.job.running.reduce.limit", UnlessZero(INT), ["0"; 3], SinceHadoop2, needs [Reduces];
    }

    "The ApplicationMaster", Job {
        /// Its request, in MiB.
        MASTER_MEMORY = "yarn.app.mapreduce.am.resource.mb", Whole(1, INT), ["1536"; 3], Containers;
        /// Its vcores.
        MASTER_VCORES = "yarn.app.mapreduce.am.resource.cpu-vcores", Whole(1, INT), ["1"; 3], Containers;
        /// How many ApplicationMasters a job may use up.
        MASTER_ATTEMPTS = "mapreduce.am.max-attempts", Whole(1, 1000), ["2"; 3], Containers, needs [Failures];
        /// The largest share of the job's resources that reduces take while maps wait.
        RAMPUP_LIMIT = "yarn.app.mapreduce.am.job.reduce.rampup.limit", Number(0.0, 1.0), ["0.5"; 3], Containers,
            needs [Reduces];
        /// The share that reduce preemption frees.
        PREEMPTION_LIMIT = "yarn.app.mapreduce.am.job.reduce.preemption.limit",
            Number(0.0, 1.0), ["0.5"; 3], Containers, needs [Reduces];
        /// How long maps wait without headroom before reduces are preempted.
        PREEMPTION_DELAY = "mapreduce.job.reducer.preempt.delay.sec", Interval(SECOND), ["0"; 3], Containers,
            needs [Reduces];
        /// The same, whatever the headroom; negative for never.
        UNCONDITIONAL_DELAY = "mapreduce.job.reducer.unconditional-preempt.delay.sec",
            IntervalOrNever(SECOND), ["300"; 3], ContainersSince273, needs [Reduces];
    }

    "MRv1's daemons", Cluster {
        /// Stands for `cluster.map_slots`.
        MAP_SLOTS = "mapreduce.tasktracker.map.tasks.maximum" | "mapred.tasktracker.map.tasks.maximum",
            Whole(0, MAX_SLOTS), [""; 3], Slots;
        /// Stands for `cluster.reduce_slots`.
        REDUCE_SLOTS = "mapreduce.tasktracker.reduce.tasks.maximum" | "mapred.tasktracker.reduce.tasks.maximum",
            Whole(0, MAX_SLOTS), [""; 3], Slots, needs [Reduces];
        /// A node's heartbeats are nodes / this many seconds apart.
        HEARTBEATS_A_SECOND = "mapreduce.jobtracker.heartbeats.in.second" | "mapred.heartbeats.in.second",
            Whole(1, INT), ["100"; 3], Slots;
        /// Multiplies that time.
        HEARTBEAT_SCALING = "mapreduce.jobtracker.heartbeats.scaling.factor", Number(0.01, 1000.0), ["1"; 3], Slots;
        /// A node reports at once when a task ends.
        OUT_OF_BAND = "mapreduce.tasktracker.outofband.heartbeat", Switch, ["false"; 3], Slots;
        /// Stands for `failures.node_expiry`.
        TRACKER_EXPIRY = "mapreduce.jobtracker.expire.trackers.interval" | "mapred.tasktracker.expiry.interval",
            Interval(MILLISECOND), ["600000"; 3], Slots;
    }

    "YARN's daemons", Cluster {
        /// Stands for `cluster.resources`: `yarn` is containers and `classic` is slots.
        FRAMEWORK = "mapreduce.framework.name", Text, [""; 3], Always;
        /// The MiB that every node offers.
        NODE_MEMORY = "yarn.nodemanager.resource.memory-mb", IfPositive(INT), [""; 3], Containers;
        /// The vcores that every node offers.
        NODE_VCORES = "yarn.nodemanager.resource.cpu-vcores", IfPositive(MAX_CORES), [""; 3], Containers;
        /// Works out those two from each node's hardware, where they are unset.
        DETECT_HARDWARE = "yarn.nodemanager.resource.detect-hardware-capabilities", Switch, ["false"; 3], Containers;
        /// With detection, the MiB that are kept from containers.
        RESERVED_MEMORY = "yarn.nodemanager.resource.system-reserved-memory-mb",
            UnlessMinusOne(INT), ["-1"; 3], Containers;
        /// With detection, the percentage of the cores that is offered.
        CPU_PERCENT = "yarn.nodemanager.resource.percentage-physical-cpu-limit", Whole(1, INT), ["100"; 3], Containers;
        /// With detection, the vcores for each core.
        VCORES_A_CORE = "yarn.nodemanager.resource.pcores-vcores-multiplier",
            Number(0.001, 1000.0), ["1"; 3], Containers;
        /// The smallest container.
        MIN_MEMORY = "yarn.scheduler.minimum-allocation-mb", Whole(0, INT), ["1024"; 3], Containers;
        /// The largest request.
        MAX_MEMORY = "yarn.scheduler.maximum-allocation-mb", Whole(1, INT), ["8192"; 3], Containers;
        /// The fewest vcores in a container.
        MIN_VCORES = "yarn.scheduler.minimum-allocation-vcores", Whole(0, INT), ["1"; 3], Containers;
        /// The most vcores in a request.
        MAX_VCORES = "yarn.scheduler.maximum-allocation-vcores", Whole(1, INT), ["", "32", "4"], Containers;
        /// The Fair scheduler's step in memory.
        MEMORY_STEP = "yarn.scheduler.increment-allocation-mb", Whole(1, INT), ["1024"; 3], Containers;
        /// The Fair scheduler's step in vcores.
        VCORE_STEP = "yarn.scheduler.increment-allocation-vcores", Whole(1, INT), ["1"; 3], Containers;
        /// The cap on `mapreduce.am.max-attempts`.
        MASTER_ATTEMPTS_CAP = "yarn.resourcemanager.am.max-attempts", Whole(1, 1000), ["2"; 3], Containers,
            needs [Failures];
        /// The time between an ApplicationMaster's heartbeats.
        MASTER_HEARTBEAT = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms",
            Whole(1, INT), ["1000"; 3], Containers;
        /// Stands for `cluster.heartbeat`.
        NODE_HEARTBEAT = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
            Whole(1, INT), ["1000"; 3], Containers;
        /// Stands for `failures.node_expiry`.
        NODE_EXPIRY = "yarn.nm.liveness-monitor.expiry-interval-ms", Interval(MILLISECOND), ["600000"; 3], Containers;
    }

    "HDFS's daemons", Cluster {
        /// `failures.datanode_expiry` is 10 of these plus 2 rechecks.
        DATANODE_HEARTBEAT = "dfs.heartbeat.interval", Interval(SECOND), ["3"; 3], Always;
        /// The recheck interval.
        DATANODE_RECHECK = "dfs.namenode.heartbeat.recheck-interval" | "heartbeat.recheck.interval",
            Interval(MILLISECOND), ["300000"; 3], Always;
    }
}

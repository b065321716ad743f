//! Hadoop properties that Howdah does not model: those that change a real cluster's performance, and those that do not.

/// Those that change it. Each is a whole name, or with a final `*` the start of several. A modelled name never counts
/// as one of these.
pub const UNMODELLED_PROPERTIES: &[&str] = &[
    // Where data and containers may go
    "dfs.namenode.ec.*",
    "io.erasurecode.*",
    "dfs.datanode.ec.*",
    "yarn.node-labels.enabled",
    "mapreduce.job.am.strict-locality",
    "yarn.resourcemanager.placement-constraints.handler",
    "yarn.resourcemanager.reservation-system.enable",
    "yarn.federation.enabled",
    "net.topology.impl",
    "dfs.namenode.replication.min",
    "dfs.replication.min",
    "dfs.storage.policy.satisfier.mode",
    "dfs.datanode.max.locked.memory",
    // Resources other than memory and vcores
    "yarn.resource-types",
    "yarn.nodemanager.resource-type.*",
    "yarn.nodemanager.resource-plugins",
    "mapreduce.map.resource.*",
    "mapreduce.reduce.resource.*",
    "yarn.app.mapreduce.am.resource.*",
    // Encryption
    "dfs.encrypt.data.transfer",
    "dfs.data.transfer.protection",
    "hadoop.rpc.protection",
    "mapreduce.shuffle.ssl.enabled",
    "mapreduce.job.encrypted-intermediate-data",
    // Tasks and their JVMs
    "mapreduce.job.maps",
    "mapred.map.tasks",
    "mapreduce.job.jvm.numtasks",
    "mapred.job.reuse.jvm.num.tasks",
    "mapreduce.job.ubertask.*",
    "mapreduce.task.timeout",
    "mapred.task.timeout",
    "mapreduce.job.speculative.*",
    "mapreduce.job.maxtaskfailures.per.tracker",
    "mapred.max.tracker.failures",
    "mapreduce.map.failures.maxpercent",
    "mapreduce.reduce.failures.maxpercent",
    "mapred.max.map.failures.percent",
    "mapred.max.reduce.failures.percent",
    "mapreduce.fileoutputcommitter.algorithm.version",
    "mapreduce.client.submit.file.replication",
    "mapred.submit.replication",
    "mapreduce.input.fileinputformat.split.minsize.per.*",
    "mapred.min.split.size.per.*",
    "mapreduce.input.lineinputformat.linespermap",
    "mapreduce.job.map.output.collector.class",
    "mapreduce.job.reduce.shuffle.consumer.plugin.class",
    "mapreduce.task.profile",
    "mapred.cluster.map.memory.mb",
    "mapred.cluster.reduce.memory.mb",
    // Codecs
    "mapreduce.map.output.compress.codec",
    "mapred.map.output.compression.codec",
    "mapreduce.output.fileoutputformat.compress.*",
    "mapred.output.compression.*",
    // The shuffle's servers
    "tasktracker.http.threads",
    "mapreduce.tasktracker.http.threads",
    "mapreduce.shuffle.max.*",
    "mapreduce.reduce.shuffle.connect.timeout",
    "mapreduce.reduce.shuffle.read.timeout",
    "mapreduce.reduce.merge.memtomem.*",
    // HDFS
    "io.file.buffer.size",
    "dfs.client.read.shortcircuit",
    "dfs.client.hedged.read.threadpool.size",
    "dfs.datanode.data.transfer.bandwidthPerSec",
    "dfs.datanode.data.write.bandwidthPerSec",
    "dfs.datanode.synconclose",
    "dfs.block.replicator.classname",
    "dfs.datanode.max.transfer.threads",
    "dfs.datanode.max.xcievers",
    "dfs.namenode.replication.max-streams",
    "dfs.namenode.replication.work.multiplier.per.iteration",
    "dfs.datanode.balance.bandwidthPerSec",
    "dfs.balance.bandwidthPerSec",
    // The daemons' capacity for calls
    "dfs.namenode.handler.count",
    "dfs.datanode.handler.count",
    "mapreduce.jobtracker.handler.count",
    "mapred.job.tracker.handler.count",
    // Racks and disks, which come from the scenario's [cluster] table
    "net.topology.script.file.name",
    "topology.script.file.name",
    "net.topology.table.file.name",
    "dfs.datanode.data.dir",
    "dfs.data.dir",
    "yarn.nodemanager.local-dirs",
    "mapreduce.cluster.local.dir",
    "mapred.local.dir",
    // YARN
    "yarn.nodemanager.resource.count-logical-processors-as-cores",
    "yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage",
    "yarn.resourcemanager.opportunistic-container-allocation.enabled",
    "yarn.distributed-scheduling.enabled",
    "mapreduce.job.num-opportunistic-maps-percent",
    // Spark
    "spark.sql.adaptive.*",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.memory.storageFraction",
    "spark.scheduler.allocation.file",
    "spark.scheduler.revive.interval",
    "spark.locality.wait.*",
    "spark.dynamicAllocation.*",
    "spark.speculation.*",
    "spark.excludeOnFailure.*",
    "spark.blacklist.*",
    "spark.decommission.enabled",
    "spark.executor.resource.*",
    "spark.task.resource.*",
    "spark.yarn.*.nodeLabelExpression",
    "spark.yarn.priority",
    "spark.yarn.scheduler.*",
    "spark.yarn.max.executor.failures",
    "spark.executor.maxNumFailures",
    "spark.executor.minMemoryOverhead",
    "spark.driver.minMemoryOverhead",
    "spark.reducer.*",
    "spark.shuffle.compress",
    "spark.shuffle.spill.*",
    "spark.shuffle.file.buffer",
    "spark.shuffle.manager",
    "spark.shuffle.push.enabled",
    "spark.shuffle.reduceLocality.enabled",
    "spark.shuffle.sort.*",
    "spark.io.compression.codec",
    "spark.io.encryption.enabled",
    "spark.network.crypto.enabled",
    "spark.rdd.compress",
    "spark.serializer",
];

/// The values at which some of those do what Howdah assumes. Files that tools write spell them out.
const DEFAULTS: &[(&str, &str)] = &[
    ("yarn.resourcemanager.placement-constraints.handler", "disabled"),
    ("net.topology.impl", "org.apache.hadoop.net.NetworkTopology"),
    ("dfs.namenode.replication.min", "1"),
    ("dfs.replication.min", "1"),
    ("dfs.storage.policy.satisfier.mode", "none"),
    ("dfs.datanode.max.locked.memory", "0"),
    ("*.protection", "authentication"),
    ("*.num.tasks", "1"),
    ("*.jvm.numtasks", "1"),
    ("*.ubertask.maxmaps", "9"),
    ("*.ubertask.maxreduces", "1"),
    ("*.task.timeout", "600000"),
    ("*.speculativecap", "0.1"),
    ("*threshold", "1.0"),
    ("*.submit.*replication", "10"),
    ("*.per.*", "0"),
    ("*.codec", "org.apache.hadoop.io.compress.DefaultCodec"),
    ("*.type", "RECORD"),
    ("*.http.threads", "40"),
    ("mapreduce.shuffle.max.*", "0"),
    ("mapreduce.reduce.shuffle.*.timeout", "180000"),
    ("io.file.buffer.size", "4096"),
    ("dfs.client.hedged.read.threadpool.size", "0"),
    ("dfs.datanode.data.*.bandwidthPerSec", "0"),
    ("dfs.datanode.max.transfer.threads", "4096"),
    ("*.handler.count", "10"),
    ("mapreduce.job.num-opportunistic-maps-percent", "0"),
];

/// The families that move no time and no bytes of a job. A `*` stands for any text.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // Where services are
    "*address*", "*hostname*", "*.host", "*-host", "*.hosts", "*.port", "*Port", "*.url", "*.uri", "*.dns.*",
    "fs.default*", "mapred.job.tracker", "dfs.hosts*", "*nameservices", "*.cluster-id", "*.hdfs-servers",
    "*.script.number.args",
    // Where files are
    "*.dir", "*-dir", "*-dirs", "*.dir.*", "*-dir-*", "*.inputdir", "*.outputdir", "*path", "*.location", "*.jar",
    "mapreduce.job.cache.*", "mapred.cache.*", "*.env", "*-env", "*.env-whitelist",
    // Who may do what
    "hadoop.security.*", "hadoop.proxyuser.*", "hadoop.http.*", "hadoop.ssl.*", "hadoop.kerberos.*", "ssl.*",
    "*.acl*", "*permissions*", "*umask*", "*.principal*", "*.keytab*", "*kerberos*", "*.https.*", "*.http.policy",
    "*.ugi", "dfs.block.access.*", "*delegation*", "dfs.cluster.administrators",
    // Logs, metrics, histories and web pages
    "*.log.*", "*.log-*", "*userlog*", "*.audit.*", "*metrics*", "*history*", "yarn.timeline-service.*", "*webapp*",
    "*webhdfs*", "*.debug*", "*.task.profile.*", "keep.*", "*.files.preserve.*", "*.end-notification.*",
    "*completed-applications", "*.persist.jobstatus.*",
    // The masters' standbys and stored state
    "ha.*", "*.ha.*", "*failover*", "*zookeeper*", "*.zk*", "*.store.class", "*state-store*",
    "dfs.journalnode.*", "dfs.qjournal.*", "*.checkpoint*", "*.edits.*", "dfs.image.*", "*.safemode.*",
    "*manager.recovery.*", "*-recovery.*", "*.restart.recover",
    "fs.trash.*", "yarn.dispatcher.*", "yarn.scheduler.configuration.store.*", "*.fs-limits.*",
    // Housekeeping, and what only a client sees
    "*health-checker*", "*.container-monitor.*", "*.liveness-monitor.interval-ms", "*.localizer.cache.*",
    "*.delete.*", "*.directoryscan.*", "dfs.blockreport.*", "*.accesstime.*", "fs.df.*", "fs.automatic.close",
    "*.admin.client.*", "mapreduce.client.*pollinterval", "mapreduce.client.output.filter", "*.counters.*",
    // Which classes serve, and other file systems
    "fs.*.impl*", "rpc.engine.*", "io.serializations", "io.compression.codec*", "*.aux-service*",
    "*.container-executor.class", "ftp.*", "kfs.*", "s3.*", "s3native.*", "file.*", "fs.ftp.*",
    // A job's name and code, whose costs the workload gives
    "*.job.name", "*user.name", "*.job.tags", "*.attempt.id", "mapreduce.workflow.*", "*.new-api", "*.key.class",
    "*.value.class", "*format.class", "*.map.class", "*.mapper.class", "*.reduce.class", "*.reducer.class",
    "*.partitioner.class", "*.genericoptionsparser.used", "*.configuration.version",
    // Spark's names, files, logs, pages and access
    "spark.master", "spark.app.*", "spark.eventLog.*", "spark.ui.*", "spark.jars*", "spark.files", "spark.yarn.jars",
    "spark.yarn.archive", "spark.yarn.dist.*", "spark.*Path", "spark.*Env.*", "spark.authenticate*", "spark.acls.*",
    // Hive's metastore
    "javax.jdo.*", "datanucleus.*", "hive.metastore.*", "_hive.*",
];

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return name == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    name.strip_prefix(start).and_then(|name| name.strip_suffix(end)).is_some_and(|name| name.contains(middle))
}

/// Where a name comes among [`UNMODELLED_PROPERTIES`], which start with those that change most.
pub(crate) fn position(name: &str) -> Option<usize> {
    UNMODELLED_PROPERTIES.iter().position(|pattern| matches(pattern, name))
}

pub(crate) fn affects_performance(name: &str) -> bool {
    position(name).is_some()
}

/// Whether a name lies in a scheduler's namespace, where queues make the names endless, and is no access list.
pub(crate) fn is_scheduler_property(name: &str) -> bool {
    let starts =
        ["yarn.scheduler.", "yarn.resourcemanager.monitor.", "mapred.fairscheduler.", "mapred.capacity-scheduler."];
    starts.iter().any(|start| name.starts_with(start)) && !name.contains(".acl_")
}

/// The values with which one that affects performance is unset, is switched off, or has Hadoop's default.
pub(in crate::conf) fn neutral_values(name: &str) -> impl Iterator<Item = &'static str> {
    let defaults = DEFAULTS.iter().filter(move |(pattern, _)| matches(pattern, name)).map(|&(_, value)| value);
    ["", "false"].into_iter().chain(defaults)
}

/// Whether a name is of a family that moves no time or bytes. Ask first whether it [affects](affects_performance) them.
pub(crate) fn is_harmless(name: &str) -> bool {
    HARMLESS.iter().any(|pattern| matches(pattern, name))
}

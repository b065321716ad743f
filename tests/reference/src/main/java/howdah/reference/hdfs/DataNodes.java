package howdah.reference.hdfs;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfo;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.DNSToSwitchMapping;

/** A NameNode and racks of DataNodes, all in this JVM. */
final class DataNodes {
    private interface Condition {
        boolean holds() throws IOException;
    }

    private static final Duration PATIENCE = Duration.ofMinutes(3);

    final DistributedFileSystem files;
    private final NameNode nameNode;
    private final List<DataNode> nodes = new ArrayList<>();

    /** Takes a node's rack from the end of its name. */
    public static final class Racks implements DNSToSwitchMapping {
        @Override
        public List<String> resolve(List<String> names) {
            return names.stream().map(name -> "/" + name.substring(name.lastIndexOf('-') + 1)).toList();
        }

        @Override
        public void reloadCachedMappings() {}

        @Override
        public void reloadCachedMappings(List<String> names) {}
    }

    DataNodes(Path folder, int racks, int nodesPerRack, long blockSize) throws IOException, InterruptedException {
        DefaultMetricsSystem.setMiniClusterMode(true);
        Configuration conf = new HdfsConfiguration();
        conf.set("fs.defaultFS", "hdfs://localhost:8020");
        conf.set("hadoop.tmp.dir", folder.toString());
        conf.setLong("dfs.blocksize", blockSize);
        conf.setClass("net.topology.node.switch.mapping.impl", Racks.class, DNSToSwitchMapping.class);
        conf.setBoolean("dfs.namenode.datanode.registration.ip-hostname-check", false);
        // On so idle a cluster, any node that has just been written to would count as too busy.
        conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
        // By default a DataNode refuses every block unless a further GiB is free.
        conf.setLong("dfs.datanode.round-robin-volume-choosing-policy.additional-available-space", 0);
        for (String server : List.of("address", "ipc.address", "http.address")) {
            conf.set("dfs.datanode." + server, "127.0.0.1:0");
        }
        NameNode.format(conf);
        nameNode = NameNode.createNameNode(new String[0], conf);
        for (int node = 0; node < racks * nodesPerRack; node++) {
            Configuration own = new Configuration(conf);
            own.set("dfs.datanode.hostname", "node" + node + "-rack" + node / nodesPerRack);
            own.set("dfs.datanode.data.dir", folder.resolve("node" + node).toString());
            nodes.add(DataNode.createDataNode(new String[0], own));
        }
        files = (DistributedFileSystem) FileSystem.get(conf);
        await("the DataNodes", () -> nodes.stream().allMatch(DataNode::isDatanodeFullyStarted) && haveAllReported());
    }

    private static void await(String what, Condition condition) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!condition.holds()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IOException("gave up waiting for " + what);
            }
            Thread.sleep(100);
        }
    }

    /** A file closes once the NameNode has heard of enough blocks to read it. This waits until it knows of them all. */
    void awaitBlocks(String file) throws IOException, InterruptedException {
        BlockManager blocks = nameNode.getNamesystem().getBlockManager();
        for (LocatedBlock group : groups(file)) {
            BlockInfo stored = blocks.getStoredBlock(group.getBlock().getLocalBlock());
            await("the blocks of " + file, () -> stored.numNodes() >= blocks.getExpectedRedundancyNum(stored));
        }
    }

    List<LocatedBlock> groups(String file) throws IOException {
        return files.getClient().getLocatedBlocks(file, 0, Long.MAX_VALUE).getLocatedBlocks();
    }

    private boolean haveAllReported() throws IOException {
        return List.of(files.getDataNodeStats()).stream().filter(node -> node.getCapacity() > 0).count() == nodes.size();
    }

    DataNode find(DatanodeInfo node) {
        return nodes.stream().filter(it -> it.getDatanodeUuid().equals(node.getDatanodeUuid())).findAny().orElseThrow();
    }

    /** Has the NameNode give a stopped node up, without the ten minutes that it would wait. */
    void expire(DatanodeInfo node) throws IOException {
        nameNode.getNamesystem().getBlockManager().getDatanodeManager().removeDatanode(node);
    }
}

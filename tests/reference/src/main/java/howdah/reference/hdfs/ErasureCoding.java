package howdah.reference.hdfs;

import com.google.gson.Gson;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.hdfs.util.StripedBlockUtil;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/**
 * Writes, reads and loses erasure-coded files on 15 DataNodes in 5 racks with blocks of 4 MiB, and writes what that
 * took to the file that is its argument, as JSON lines. Bytes "on the wire" are all that the loopback device carried.
 */
public final class ErasureCoding {
    private static final int MIB = 1 << 20;
    private static final String USUAL = "RS-6-3-1024k";
    private static final Path FOLDER = new Path("/coded");
    private static final Path FILE = new Path(FOLDER, "file");

    /** For each block group, the sizes of its blocks on the disks, and how many of them each rack has. */
    private record Written(String policy, int bytes, List<List<Long>> blocks, List<List<Long>> racks, long wire) {}

    /** What the client took from the DataNodes for each of MapReduce's splits, and for the file in one piece. */
    private record Read(String policy, int bytes, int lost, List<Long> splits, long whole, long wire) {}

    private record Reconstructed(String policy, int bytes, int lost, long wire) {}

    private final DataNodes cluster;
    private final List<String> lines = new ArrayList<>();

    private ErasureCoding(DataNodes cluster) {
        this.cluster = cluster;
    }

    public static void main(String[] arguments) throws IOException {
        java.nio.file.Path folder = Files.createTempDirectory("erasure-coding");
        int status = 1;
        try {
            ErasureCoding check = new ErasureCoding(new DataNodes(folder, 5, 3, 4 * MIB));
            check.run();
            Files.write(java.nio.file.Path.of(arguments[0]), check.lines);
            status = 0;
        } catch (IOException | InterruptedException | RuntimeException error) {
            error.printStackTrace();
        } finally {
            FileUtil.fullyDelete(folder.toFile());
            // The daemons' threads would keep the JVM alive.
            Runtime.getRuntime().halt(status);
        }
    }

    private void run() throws IOException, InterruptedException {
        for (String policy : List.of(USUAL, "RS-3-2-1024k", "RS-10-4-1024k", "XOR-2-1-1024k")) {
            for (int bytes : List.of(100_000, 5 * MIB / 2, 55 * MIB / 2)) {
                note("written", write(policy, bytes));
                note("read", read(policy, bytes, 0));
            }
        }
        for (int lost = 1; lost <= 2; lost++) {
            int bytes = 24 * MIB;
            write(USUAL, bytes);
            List<DatanodeInfo> doomed =
                    internalBlocks(groups().get(0)).stream().skip(1).limit(lost).map(ErasureCoding::holder).toList();
            doomed.forEach(node -> cluster.find(node).shutdown());
            note("read", read(USUAL, bytes, lost));
            long before = wire();
            for (DatanodeInfo node : doomed) {
                cluster.expire(node);
            }
            cluster.awaitBlocks(FILE.toString());
            note("reconstructed", new Reconstructed(USUAL, bytes, lost, wire() - before));
        }
    }

    private void note(String kind, Record record) {
        lines.add("{\"" + kind + "\":" + new Gson().toJson(record) + "}");
    }

    private Written write(String policy, int bytes) throws IOException, InterruptedException {
        cluster.files.delete(FOLDER, true);
        cluster.files.mkdirs(FOLDER);
        cluster.files.enableErasureCodingPolicy(policy);
        cluster.files.setErasureCodingPolicy(FOLDER, policy);
        long before = wire();
        try (OutputStream output = cluster.files.create(FILE)) {
            output.write(new byte[bytes]);
        }
        Written written = new Written(policy, bytes, new ArrayList<>(), new ArrayList<>(), wire() - before);
        cluster.awaitBlocks(FILE.toString());
        for (LocatedBlock group : groups()) {
            List<Long> sizes = new ArrayList<>();
            for (LocatedBlock block : internalBlocks(group)) {
                sizes.add(cluster.find(holder(block)).getFSDataset().getLength(block.getBlock()));
            }
            written.blocks.add(sizes);
            var racks = Arrays.stream(group.getLocations())
                    .collect(Collectors.groupingBy(DatanodeInfo::getNetworkLocation, Collectors.counting()));
            written.racks.add(racks.values().stream().sorted().toList());
        }
        return written;
    }

    private Read read(String policy, int bytes, int lost) throws IOException {
        long before = wire();
        long whole = take(0, bytes);
        Read read = new Read(policy, bytes, lost, new ArrayList<>(), whole, wire() - before);
        Job job = Job.getInstance(cluster.files.getConf());
        FileInputFormat.addInputPath(job, FILE);
        for (InputSplit each : new TextInputFormat().getSplits(job)) {
            FileSplit split = (FileSplit) each;
            read.splits.add(take(split.getStart(), (int) split.getLength()));
        }
        return read;
    }

    private long take(long start, int length) throws IOException {
        try (HdfsDataInputStream input = (HdfsDataInputStream) cluster.files.open(FILE)) {
            input.seek(start);
            input.readFully(new byte[length]);
            return input.getReadStatistics().getTotalBytesRead();
        }
    }

    private List<LocatedBlock> groups() throws IOException {
        return cluster.groups(FILE.toString());
    }

    private List<LocatedBlock> internalBlocks(LocatedBlock group) throws IOException {
        var policy = cluster.files.getErasureCodingPolicy(FILE);
        LocatedBlock[] blocks = StripedBlockUtil.parseStripedBlockGroup(
                (LocatedStripedBlock) group, policy.getCellSize(), policy.getNumDataUnits(), policy.getNumParityUnits());
        return Arrays.stream(blocks).filter(Objects::nonNull).toList();
    }

    private static DatanodeInfo holder(LocatedBlock block) {
        return block.getLocations()[0];
    }

    private static long wire() throws IOException {
        String loopback = Files.readAllLines(java.nio.file.Path.of("/proc/net/dev")).stream()
                .map(String::strip).filter(line -> line.startsWith("lo:")).findAny().orElseThrow();
        return Long.parseLong(loopback.substring("lo:".length()).strip().split(" ")[0]);
    }
}

package howdah.reference.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.v2.jobhistory.JHAdminConfig;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The cluster's client. It carries out a plan, which has one step on a line:
 *
 * <pre>
 * set KEY=VALUE...              Properties for the jobs that follow
 * prepare PROGRAM ARG...        Runs a program in this process, to make input
 * run NAME PROGRAM ARG...       Runs it on the cluster, and keeps its records in the folder NAME
 * capture NAME PROGRAM ARG...   The same, with packets and sockets
 * start NAME PROGRAM ARG...     The same as run, but goes on at once
 * delete PATH                   From HDFS, which has room for about 500 MB of replicas
 * pause SECONDS
 * wait                          Until all that was started has ended, and every container is free
 * </pre>
 *
 * {@link Programs} has the programs. They take Hadoop's generic options, such as -D and -conf.
 */
public final class Plan {
    private static final int PATIENCE_SECONDS = 240;

    private final Path out;
    private final String captureScript;
    private final List<String> workers;
    private final Configuration conf = new JobConf(new YarnConfiguration());
    private final YarnClient yarn = YarnClient.createYarnClient();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> started = new ArrayList<>();

    private Plan(Path out, String captureScript, List<String> workers) {
        this.out = out;
        this.captureScript = captureScript;
        this.workers = workers;
    }

    /** Takes the plan, the folder for results, the script that captures, and the workers' names. */
    public static void main(String[] arguments) {
        String line = "the cluster's start";
        try {
            Plan plan = new Plan(Path.of(arguments[1]), arguments[2], rest(List.of(arguments), 3));
            plan.awaitCluster();
            for (String next : Files.readAllLines(Path.of(arguments[0]))) {
                line = next.strip();
                if (!line.isEmpty() && !line.startsWith("#")) {
                    System.err.println(line);
                    plan.step(List.of(line.split("\\s+")));
                }
            }
            plan.awaitStarted();
        } catch (Exception error) {
            System.err.println("Failed at " + line);
            error.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private void step(List<String> words) throws Exception {
        switch (words.get(0)) {
            case "set" -> rest(words, 1).stream().map(it -> it.split("=", 2)).forEach(it -> conf.set(it[0], it[1]));
            case "prepare" -> {
                Configuration local = new Configuration(conf);
                local.set(MRConfig.FRAMEWORK_NAME, MRConfig.LOCAL_FRAMEWORK_NAME);
                local.set("mapreduce.jobtracker.staging.root.dir", System.getProperty("java.io.tmpdir"));
                // A cached client would keep the block size and replication that it was made with.
                local.setBoolean("fs.hdfs.impl.disable.cache", true);
                Programs.run(local, rest(words, 1));
            }
            case "run" -> job(words, false).call();
            case "capture" -> job(words, true).call();
            case "start" -> started.add(threads.submit(job(words, false)));
            case "delete" -> FileSystem.get(conf).delete(new org.apache.hadoop.fs.Path(words.get(1)), true);
            case "pause" -> Thread.sleep(Math.round(1000 * Double.parseDouble(words.get(1))));
            case "wait" -> {
                awaitStarted();
                await("idle nodes", () -> yarn.getNodeReports().stream().allMatch(it -> it.getNumContainers() == 0));
            }
            default -> throw new IllegalArgumentException("There is no step " + words.get(0));
        }
    }

    private Callable<Void> job(List<String> words, boolean captures) throws IOException {
        Path folder = Files.createDirectory(out.resolve(words.get(1)));
        String histories = "/history/" + words.get(1);
        Configuration own = new Configuration(conf);
        own.set(JHAdminConfig.MR_HISTORY_INTERMEDIATE_DONE_DIR, histories);
        // There is no history server, and the client would wait for one.
        own.set(JHAdminConfig.MR_HISTORY_ADDRESS, "");
        return () -> {
            Process capture = captures ? startCapture(folder) : null;
            Programs.run(own, rest(words, 2));
            if (capture != null) {
                capture.getOutputStream().close();
                if (capture.waitFor() != 0) {
                    throw new IOException("The capture failed");
                }
            }
            Records.keep(FileSystem.get(conf), histories, folder);
            return null;
        };
    }

    private Process startCapture(Path folder) throws IOException {
        List<String> command = new ArrayList<>(List.of(captureScript, folder.toString(), "master"));
        command.addAll(workers);
        Process capture = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        if (capture.inputReader().readLine() == null) {
            throw new IOException("The capture did not start");
        }
        return capture;
    }

    private void awaitCluster() throws Exception {
        yarn.init(conf);
        yarn.start();
        DistributedFileSystem hdfs = (DistributedFileSystem) FileSystem.get(conf);
        await("DataNodes", () -> hdfs.getDataNodeStats().length == workers.size());
        await("NodeManagers", () -> yarn.getNodeReports(NodeState.RUNNING).size() == workers.size());
    }

    private void awaitStarted() throws Exception {
        for (Future<?> job : started) {
            job.get();
        }
        started.clear();
    }

    private static void await(String what, Callable<Boolean> isThere) throws Exception {
        IOException last = null;
        long end = System.nanoTime() + PATIENCE_SECONDS * 1_000_000_000L;
        for (; System.nanoTime() < end; Thread.sleep(250)) {
            try {
                if (isThere.call()) {
                    return;
                }
            } catch (IOException notYetListening) {
                last = notYetListening;
            }
        }
        throw new IOException("Waited too long for " + what, last);
    }

    private static List<String> rest(List<String> words, int from) {
        return words.subList(from, words.size());
    }
}

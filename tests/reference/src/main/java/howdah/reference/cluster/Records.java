package howdah.reference.cluster;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.AMInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.JobInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.TaskAttemptInfo;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * Keeps what a run's jobs leave behind. For each there is its history, its configuration, its ApplicationMaster's log,
 * and a JSON file of its times and counters as Hadoop's own parser reads them, with the spills that the maps logged.
 */
final class Records {
    private static final Path HOSTS = Path.of("/run/hadoop");

    private Records() {}

    static void keep(FileSystem hdfs, String histories, Path folder) throws IOException {
        for (FileStatus file : hdfs.globStatus(new org.apache.hadoop.fs.Path(histories, "*/*.{jhist,xml}"))) {
            try (InputStream bytes = hdfs.open(file.getPath())) {
                Files.copy(bytes, folder.resolve(file.getPath().getName()));
            }
            if (file.getPath().getName().endsWith(".jhist")) {
                JobInfo job = new JobHistoryParser(hdfs, file.getPath()).parse();
                AMInfo master = job.getLatestAMInfo();
                Files.copy(log(master.getContainerId()), folder.resolve(job.getJobId() + "-master.txt"));
                Files.writeString(folder.resolve(job.getJobId() + ".json"), describe(job) + "\n");
            }
        }
    }

    private static JsonObject describe(JobInfo job) throws IOException {
        JsonObject json = new JsonObject();
        json.addProperty("id", job.getJobId().toString());
        json.addProperty("name", job.getJobname());
        json.addProperty("submit_ms", job.getSubmitTime());
        json.addProperty("master_start_ms", job.getLatestAMInfo().getStartTime());
        json.addProperty("launch_ms", job.getLaunchTime());
        json.addProperty("finish_ms", job.getFinishTime());
        JsonArray attempts = new JsonArray();
        for (TaskAttemptInfo attempt : job.getAllTasks().values().stream()
                .flatMap(task -> task.getAllTaskAttempts().values().stream())
                .sorted(Comparator.comparing(TaskAttemptInfo::getAttemptId))
                .toList()) {
            attempts.add(describe(attempt));
        }
        json.add("attempts", attempts);
        return json;
    }

    private static JsonObject describe(TaskAttemptInfo attempt) throws IOException {
        JsonObject json = new JsonObject();
        json.addProperty("kind", attempt.getTaskType().toString());
        json.addProperty("status", attempt.getTaskStatus());
        json.addProperty("host", attempt.getHostname());
        json.addProperty("start_ms", attempt.getStartTime());
        json.addProperty("shuffled_ms", attempt.getShuffleFinishTime());
        json.addProperty("finish_ms", attempt.getFinishTime());
        if ("SUCCEEDED".equals(attempt.getTaskStatus())) {
            try (Stream<String> lines = Files.lines(log(attempt.getContainerId()))) {
                json.addProperty("spills", lines.filter(line -> line.contains("Finished spill")).count());
            }
            json.add("counters", describe(attempt.getCounters()));
        }
        return json;
    }

    private static JsonObject describe(Counters counters) {
        JsonObject json = new JsonObject();
        for (CounterGroup group : counters) {
            for (Counter counter : group) {
                if (counter.getValue() != 0) {
                    json.addProperty(counter.getName(), counter.getValue());
                }
            }
        }
        return json;
    }

    private static Path log(ContainerId container) throws IOException {
        String log = "userlogs/" + container.getApplicationAttemptId().getApplicationId() + "/" + container + "/syslog";
        try (DirectoryStream<Path> hosts = Files.newDirectoryStream(HOSTS)) {
            for (Path host : hosts) {
                if (Files.exists(host.resolve(log))) {
                    return host.resolve(log);
                }
            }
        }
        throw new IOException("No host has " + log);
    }
}

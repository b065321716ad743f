package howdah.reference.yarn;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.MetricsSystem;
import org.apache.hadoop.metrics2.impl.MetricsSystemImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.security.GroupMappingServiceProvider;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.NullGroupsMapping;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.conf.ConfigurationProvider;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairSchedulerConfiguration;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/**
 * Asks the real ResourceManager about folders of configuration files: {@code scripts/reference.sh java yarn.Judge
 * FOLDER...}. For each it prints a line of JSON, which has a {@code refusal} if Hadoop does not start on those files. If
 * the folder has a {@code script.json} (see {@link Script}), the line also says what became of its applications (see
 * {@link Submitted}).
 *
 * <p>Hadoop fixes the number of resource types that DRF compares at its first use. So folders whose applications run
 * should not follow one that declares other types than they do.
 */
public final class Judge {
    private record Answer(String refusal, List<Submitted> applications) {}

    /** Every file is read before Hadoop starts, so it is given none to read again. */
    static final class NoFiles extends LocalConfigurationProvider {
        @Override
        public InputStream getConfigurationInputStream(Configuration conf, String name) {
            return null;
        }
    }

    private static final List<String> FILES =
            List.of("core-site.xml", "yarn-site.xml", "resource-types.xml", "capacity-scheduler.xml");
    private static final Gson JSON = new GsonBuilder()
            .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
            .disableHtmlEscaping()
            .create();

    private Judge() {}

    public static void main(String[] folders) {
        LogManager.getLoggerRepository().setThreshold(Level.OFF);
        DefaultMetricsSystem.setMiniClusterMode(true);
        Configuration defaults = new Configuration(false);
        new YarnConfiguration().forEach(property -> defaults.set(property.getKey(), property.getValue()));
        int status = 0;
        try {
            for (String folder : folders) {
                System.out.println(JSON.toJson(judge(Path.of(folder).toAbsolutePath(), defaults)));
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            status = 1;
        }
        // A ResourceManager that failed half way through its start leaves threads behind.
        System.exit(status);
    }

    static String causeOf(Throwable refusal) {
        return ExceptionUtils.getRootCauseMessage(refusal).lines().findFirst().orElseThrow();
    }

    private static Answer judge(Path folder, Configuration defaults) throws Exception {
        if (!Files.isDirectory(folder)) {
            throw new IOException(folder + " is not a folder");
        }
        Path file = folder.resolve("script.json");
        var cluster = new StandInCluster(JSON.fromJson(Files.exists(file) ? Files.readString(file) : "{}", Script.class));
        try {
            try {
                Configuration conf = read(folder, defaults);
                forgetLastCluster(conf);
                cluster.rm.open(conf);
            } catch (RuntimeException refusal) {
                return new Answer(causeOf(refusal), null);
            }
            return new Answer(null, cluster.run());
        } finally {
            cluster.rm.stop();
        }
    }

    private static Configuration read(Path folder, Configuration defaults) {
        Configuration site = new Configuration(false);
        FILES.stream()
                .map(folder::resolve)
                .filter(Files::exists)
                .forEach(file -> site.addResource(new org.apache.hadoop.fs.Path(file.toUri())));
        Configuration conf = new Configuration(defaults);
        site.forEach(property -> conf.set(property.getKey(), property.getValue()));

        // These name files on the real cluster, which are looked for in the folder.
        Path allocations = beside(folder, conf.get(FairSchedulerConfiguration.ALLOCATION_FILE, "fair-scheduler.xml"));
        if (Files.exists(allocations)) {
            conf.set(FairSchedulerConfiguration.ALLOCATION_FILE, allocations.toString());
        }
        String rules = "yarn.scheduler.capacity.mapping-rule-json-file";
        if (conf.get(rules) != null) {
            conf.set(rules, beside(folder, conf.get(rules)).toString());
        }
        conf.setClass(YarnConfiguration.RM_CONFIGURATION_PROVIDER_CLASS, NoFiles.class, ConfigurationProvider.class);
        conf.setClass("net.topology.node.switch.mapping.impl", StandInNode.Racks.class, DNSToSwitchMapping.class);
        // Users have only the groups of hadoop.user.group.static.mapping.overrides, and none of this machine's.
        conf.setClass("hadoop.security.group.mapping", NullGroupsMapping.class, GroupMappingServiceProvider.class);
        return conf;
    }

    private static Path beside(Path folder, String path) {
        return folder.resolve(Path.of(path).getFileName());
    }

    /** Hadoop keeps these once for each JVM. */
    private static void forgetLastCluster(Configuration conf) {
        ResourceUtils.resetResourceTypes(conf);
        Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(conf);
        QueueMetrics.clearQueueMetrics();
        DefaultMetricsSystem.setInstance(new MetricsSystemImpl() {
            @Override
            public MetricsSystem init(String prefix) {
                return this;
            }
        });
    }
}

package howdah.reference.yarn;

import java.util.List;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;

/** What a case's {@code script.json} holds. Times are in seconds and memory is in MiB. */
final class Script {
    /** Nodes that are alike. */
    static final class NodeGroup {
        int count = 4;
        int memory = 8192;
        int vcores = 8;
        int gpus;
        String label;
        boolean exclusive = true;
    }

    /** An application whose tasks all have one size and one length. */
    static final class Application {
        String name = "job";
        String user = "hadoop";
        String queue = "default";
        Integer priority;
        String label;
        String masterLabel;
        double submit;
        int masterMemory = 1536;
        int memory = 1024;
        int vcores = 1;
        int gpus;
        int tasks = 1;
        double seconds = 10;
        /** Each task prefers this many nodes. */
        int replicas;
    }

    List<NodeGroup> nodes = List.of(new NodeGroup());
    int nodesPerRack = 20;
    /** The nodes, from the first, that tasks may prefer. With 0, all. */
    int inputNodes;
    List<Application> applications = List.of();
    /** How long the cluster runs. With 0, the applications are only submitted. */
    int seconds;
    /** The containers that an application holds are averaged over periods of this length. */
    int period = 20;
    /** Decides the order of heartbeats and the nodes that tasks prefer. */
    long seed = 1;
    double masterLaunch = 3;
    double taskLaunch = 1;

    /** GPUs must be among the resource types unless there are none. */
    static Resource resource(int memory, int vcores, int gpus) {
        Resource resource = Resource.newInstance(memory, vcores);
        if (gpus > 0) {
            resource.setResourceValue(ResourceInformation.GPU_URI, gpus);
        }
        return resource;
    }

    static long millis(double seconds) {
        return Math.round(seconds * 1000);
    }
}

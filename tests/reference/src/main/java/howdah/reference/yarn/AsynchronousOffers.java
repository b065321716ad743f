package howdah.reference.yarn;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;

/**
 * Capacity's asynchronous thread, which offers every node in turn from a random one, sleeps for 5 ms, and starts again.
 * Rounds stop once they have granted nothing for longer than an application could wait, until something changes.
 */
final class AsynchronousOffers {
    private final StandInCluster cluster;
    private final CapacityScheduler scheduler;
    private final List<NodeId> nodes;
    private final Method offer;
    private final Queue<?> proposals;
    private final long interval;
    private final int patience;
    private List<Long> seen = List.of();
    private int roundsLeft;

    AsynchronousOffers(StandInCluster cluster, CapacityScheduler scheduler) throws ReflectiveOperationException {
        this.cluster = cluster;
        this.scheduler = scheduler;
        nodes = new ArrayList<>(cluster.nodeIds());
        offer = CapacityScheduler.class.getDeclaredMethod("allocateContainersToNode", NodeId.class, boolean.class);
        offer.setAccessible(true);
        Object threads = FieldUtils.readField(scheduler, "asyncSchedulingConf", true);
        Object committer = FieldUtils.readField(threads, "resourceCommitterService", true);
        proposals = (Queue<?>) FieldUtils.readField(committer, "backlogs", true);
        CapacitySchedulerConfiguration conf = scheduler.getConfiguration();
        interval = conf.getLong(CapacitySchedulerConfiguration.SCHEDULE_ASYNCHRONOUSLY_INTERVAL,
                CapacitySchedulerConfiguration.DEFAULT_SCHEDULE_ASYNCHRONOUSLY_INTERVAL);
        boolean waits = cluster.script.applications.stream().anyMatch(application -> application.replicas > 0)
                || cluster.script.nodes.stream().anyMatch(group -> !group.exclusive);
        int further = conf.getRackLocalityAdditionalDelay();
        int offers = Math.max(nodes.size(), further < 0 ? 0 : conf.getNodeLocalityDelay() + further);
        patience = 2 + (waits ? offers : 0);
    }

    /** Call it after anything has happened. */
    void watch() {
        ResourceUsage usage = scheduler.getRootQueue().getQueueResourceUsage();
        List<Long> state = List.of(usage.getAllUsed().getMemorySize(), usage.getAllPending().getMemorySize());
        if (!state.equals(seen)) {
            seen = state;
            if (roundsLeft == 0) {
                cluster.timeline.after(interval, this::round);
            }
            roundsLeft = patience;
        }
    }

    @SuppressWarnings({"rawtypes", "unchecked"})
    private void round() throws ReflectiveOperationException {
        Collections.rotate(nodes, cluster.random.nextInt(nodes.size()));
        for (NodeId node : nodes) {
            offer.invoke(scheduler, node, false);
            while (!proposals.isEmpty()) {
                scheduler.tryCommit(scheduler.getClusterResource(), (ResourceCommitRequest) proposals.remove(), true);
            }
        }
        if (--roundsLeft > 0) {
            cluster.timeline.after(interval, this::round);
        }
    }
}

package howdah.reference.yarn;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** A real ResourceManager, with the nodes and applications of a script around it. */
final class StandInCluster {
    final Script script;
    final Timeline timeline = new Timeline();
    final SteppedResourceManager rm = new SteppedResourceManager(timeline, this::launch);
    private final Map<NodeId, StandInNode> nodes = new LinkedHashMap<>();
    private final Map<ApplicationId, Submitted> applications = new LinkedHashMap<>();
    final Random random;

    StandInCluster(Script script) {
        this.script = script;
        random = new Random(script.seed);
    }

    StandInNode node(Container container) {
        return nodes.get(container.getNodeId());
    }

    Set<NodeId> nodeIds() {
        return nodes.keySet();
    }

    List<Submitted> run() throws Exception {
        registerNodes();
        for (Script.Application application : script.applications) {
            ApplicationId id = ApplicationId.newInstance(1, applications.size() + 1);
            applications.put(id, new Submitted(application));
            timeline.after(Script.millis(application.submit), () -> submit(id));
        }
        if (script.seconds > 0) {
            startHeartbeats();
            SchedulerThreads.schedule(rm, timeline);
            timeline.every(500, 1000, () -> applications.forEach(this::sample));
            timeline.runUntil(script.seconds * 1000L, afterEachAction());
        } else {
            timeline.runUntil(Long.MAX_VALUE, rm::drain);
        }
        for (Submitted application : applications.values()) {
            application.held.replaceAll(sum -> Math.round(10 * sum / script.period) / 10.0);
            application.limits = application.queue == null ? null : limitsOf(application);
        }
        return List.copyOf(applications.values());
    }

    private Timeline.Action afterEachAction() throws ReflectiveOperationException {
        if (rm.getResourceScheduler() instanceof CapacityScheduler capacity
                && capacity.getConfiguration().getScheduleAynschronously()) {
            var offers = new AsynchronousOffers(this, capacity);
            return () -> {
                rm.drain();
                offers.watch();
            };
        }
        return rm::drain;
    }

    private void registerNodes() throws IOException, YarnException {
        var labels = rm.getRMContext().getNodeLabelManager();
        for (Script.NodeGroup group : script.nodes) {
            if (group.label != null) {
                labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(group.label, group.exclusive)));
            }
            for (int left = group.count; left > 0; left--) {
                var node = new StandInNode(rm.getResourceTrackerService(), nodes.size(), nodes.size() / script.nodesPerRack);
                nodes.put(node.id, node);
                if (group.label != null) {
                    labels.addLabelsToNode(Map.of(NodeId.newInstance(node.id.getHost(), 0), Set.of(group.label)));
                }
                node.register(Script.resource(group.memory, group.vcores, group.gpus));
                rm.drain();
            }
        }
    }

    /** The nodes take turns at even intervals. */
    private void startHeartbeats() {
        long interval = rm.getConfig().getLong(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 1000);
        List<StandInNode> turns = new ArrayList<>(nodes.values());
        Collections.shuffle(turns, random);
        for (int turn = 0; turn < turns.size(); turn++) {
            timeline.every(interval * turn / turns.size(), interval, turns.get(turn)::heartbeat);
        }
    }

    private void submit(ApplicationId id) throws IOException, InterruptedException {
        Submitted application = applications.get(id);
        Script.Application asked = application.script;
        List<String> hosts = new ArrayList<>(nodes.keySet().stream().map(NodeId::getHost).toList());
        List<String> holders = script.inputNodes > 0 ? hosts.subList(0, script.inputNodes) : hosts;
        for (int task = 0; task < asked.tasks; task++) {
            Collections.shuffle(holders, random);
            application.unfinished.put(task, List.copyOf(holders.subList(0, asked.replicas)));
        }

        var launch = ContainerLaunchContext.newInstance(null, null, null, null, null, Map.of());
        Priority priority = asked.priority == null ? null : Priority.newInstance(asked.priority);
        Resource size = Resource.newInstance(asked.masterMemory, 1);
        var context = ApplicationSubmissionContext.newInstance(
                id, asked.name, asked.queue, priority, launch, false, true, 2, size, "MAPREDUCE");
        context.setNodeLabelExpression(asked.label);
        context.setAMContainerResourceRequests(List.of(ResourceRequest.newInstance(
                Priority.newInstance(0), ResourceRequest.ANY, size, 1, true, asked.masterLabel)));
        application.rejection = UserGroupInformation.createRemoteUser(asked.user)
                .doAs((PrivilegedExceptionAction<String>) () -> rejectionOf(context));
        if (application.rejection == null) {
            var scheduler = (AbstractYarnScheduler<?, ?>) rm.getResourceScheduler();
            var queue = scheduler.getSchedulerApplications().get(id).getQueue();
            application.queue = queue instanceof CSQueue leaf ? leaf.getQueuePath() : queue.getQueueName();
        }
    }

    private String rejectionOf(ApplicationSubmissionContext context) throws IOException {
        try {
            rm.getClientRMService().submitApplication(SubmitApplicationRequest.newInstance(context));
        } catch (YarnException refusal) {
            return Judge.causeOf(refusal);
        }
        rm.drain();
        RMApp known = rm.getRMContext().getRMApps().get(context.getApplicationId());
        return known.getState() == RMAppState.FAILED ? known.getDiagnostics().toString() : null;
    }

    /** The ResourceManager has a container for an attempt's master. */
    private void launch(RMAppAttempt attempt) {
        Submitted application = applications.get(attempt.getAppAttemptId().getApplicationId());
        application.masters++;
        node(attempt.getMasterContainer()).start(attempt.getMasterContainer().getId());
        attempt.handle(new RMAppAttemptEvent(attempt.getAppAttemptId(), RMAppAttemptEventType.LAUNCHED));
        timeline.after(Script.millis(script.masterLaunch), new StandInMaster(this, application, attempt)::register);
    }

    private void sample(ApplicationId id, Submitted application) {
        int period = (int) (timeline.now() / 1000 / script.period);
        if (period == application.held.size()) {
            application.held.add(0.0);
        }
        RMApp known = rm.getRMContext().getRMApps().get(id);
        if (known != null && known.getState() == RMAppState.RUNNING) {
            var report = rm.getResourceScheduler().getSchedulerAppInfo(known.getCurrentAppAttempt().getAppAttemptId());
            long tasks = report.getLiveContainers().stream().filter(container -> !container.isAMContainer()).count();
            application.held.set(period, application.held.get(period) + tasks);
        }
    }

    private long[] limitsOf(Submitted application) {
        if (rm.getResourceScheduler() instanceof CapacityScheduler capacity) {
            CSQueue queue = capacity.getQueue(application.queue);
            String usual = Objects.requireNonNullElse(queue.getDefaultNodeLabelExpression(), "");
            String label = Objects.requireNonNullElse(application.script.label, usual);
            return parts(queue.getEffectiveCapacity(label), queue.getEffectiveMaxCapacity(label));
        }
        if (rm.getResourceScheduler() instanceof FairScheduler fair) {
            FSQueue queue = fair.getQueueManager().getQueue(application.queue);
            return parts(queue.getMinShare(), queue.getMaxShare());
        }
        return null;
    }

    private long[] parts(Resource least, Resource most) {
        Resource all = rm.getResourceScheduler().getClusterResource();
        long memory = Math.min(most.getMemorySize(), all.getMemorySize());
        long vcores = Math.min(most.getVirtualCores(), all.getVirtualCores());
        return new long[] {least.getMemorySize(), least.getVirtualCores(), memory, vcores};
    }
}

package howdah.reference.yarn;

import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;

/**
 * One attempt of an ApplicationMaster. It speaks {@link ApplicationMasterProtocol}, and asks for its tasks as MapReduce
 * asks for maps: by node, by rack and anywhere, with whole counts for the places that have changed.
 */
final class StandInMaster {
    private static final Priority OF_MAPS = Priority.newInstance(20);
    private static final long HEARTBEAT = 1000;

    private final StandInCluster cluster;
    private final Submitted application;
    private final RMAppAttempt attempt;
    private final ApplicationMasterProtocol protocol;
    private final UserGroupInformation identity;
    /** For each place, the tasks that wait and would take it. */
    private final Map<String, TreeSet<Integer>> waiting = new HashMap<>();
    private final Set<String> changed = new LinkedHashSet<>();
    private final Map<ContainerId, Integer> running = new LinkedHashMap<>();
    private final List<ContainerId> unwanted = new ArrayList<>();
    private int responseId;

    StandInMaster(StandInCluster cluster, Submitted application, RMAppAttempt attempt) {
        this.cluster = cluster;
        this.application = application;
        this.attempt = attempt;
        protocol = cluster.rm.getApplicationMasterService();
        identity = UserGroupInformation.createRemoteUser(attempt.getAppAttemptId().toString());
        identity.addTokenIdentifier(new AMRMTokenIdentifier(attempt.getAppAttemptId(), 0));
    }

    void register() throws Exception {
        if (attempt.getAppAttemptState() != RMAppAttemptState.LAUNCHED) {
            return;
        }
        call(() -> protocol.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, "")));
        cluster.rm.drain();
        application.unfinished.keySet().forEach(task -> setWaiting(task, true));
        heartbeat();
    }

    private <T> T call(PrivilegedExceptionAction<T> action) throws Exception {
        return identity.doAs(action);
    }

    private void setWaiting(int task, boolean waits) {
        List<String> hosts = application.unfinished.get(task);
        Stream.of(hosts.stream(), hosts.stream().map(StandInNode::rackOf), Stream.of(ResourceRequest.ANY))
                .flatMap(places -> places)
                .forEach(place -> {
                    TreeSet<Integer> tasks = waiting.computeIfAbsent(place, key -> new TreeSet<>());
                    if (waits ? tasks.add(task) : tasks.remove(task)) {
                        changed.add(place);
                    }
                });
    }

    private ResourceRequest requestFor(String place) {
        Script.Application script = application.script;
        Resource size = Script.resource(script.memory, script.vcores, script.gpus);
        String label = place.equals(ResourceRequest.ANY) ? script.label : null;
        return ResourceRequest.newInstance(OF_MAPS, place, size, waiting.get(place).size(), true, label);
    }

    private void heartbeat() throws Exception {
        if (attempt.getAppAttemptState() != RMAppAttemptState.RUNNING) {
            return;
        }
        List<ResourceRequest> asks = changed.stream().map(this::requestFor).toList();
        AllocateRequest request = AllocateRequest.newInstance(responseId, 0, asks, List.copyOf(unwanted), null);
        changed.clear();
        unwanted.clear();
        AllocateResponse response = call(() -> protocol.allocate(request));
        responseId = response.getResponseId();
        response.getCompletedContainersStatuses().forEach(this::completed);
        response.getAllocatedContainers().forEach(this::launch);
        if (!application.unfinished.isEmpty()) {
            cluster.timeline.after(HEARTBEAT, this::heartbeat);
            return;
        }
        var finish = FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "", "");
        call(() -> protocol.finishApplicationMaster(finish));
        cluster.rm.drain();
        Container own = attempt.getMasterContainer();
        cluster.node(own).end(own.getId());
    }

    private void completed(ContainerStatus status) {
        Integer task = running.remove(status.getContainerId());
        if (task == null) {
            return;
        }
        if (status.getExitStatus() == ContainerExitStatus.SUCCESS) {
            application.unfinished.remove(task);
        } else {
            application.preempted.add(cluster.timeline.now() / 1000.0);
            setWaiting(task, true);
        }
    }

    private void launch(Container container) {
        String host = container.getNodeId().getHost();
        List<String> places = List.of(host, StandInNode.rackOf(host), ResourceRequest.ANY);
        for (int level = 0; level < places.size(); level++) {
            TreeSet<Integer> tasks = waiting.get(places.get(level));
            if (tasks != null && !tasks.isEmpty()) {
                int task = tasks.first();
                setWaiting(task, false);
                running.put(container.getId(), task);
                application.locality[level]++;
                StandInNode node = cluster.node(container);
                node.start(container.getId());
                long length = Script.millis(cluster.script.taskLaunch + application.script.seconds);
                cluster.timeline.after(length, () -> node.end(container.getId()));
                return;
            }
        }
        unwanted.add(container.getId());
    }
}

package howdah.reference.yarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.net.AbstractDNSToSwitchMapping;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.util.YarnVersionInfo;

/** A NodeManager that runs nothing. It speaks {@link ResourceTracker}. */
final class StandInNode {
    /** Tells Hadoop a node's rack, which is the end of its name. */
    static final class Racks extends AbstractDNSToSwitchMapping {
        @Override
        public List<String> resolve(List<String> names) {
            return names.stream().map(StandInNode::rackOf).toList();
        }

        @Override
        public void reloadCachedMappings() {}

        @Override
        public void reloadCachedMappings(List<String> names) {}
    }

    final NodeId id;
    private final ResourceTracker tracker;
    private final Map<ContainerId, ContainerStatus> containers = new LinkedHashMap<>();
    private final NodeHealthStatus health = NodeHealthStatus.newInstance(true, "", 0);
    private MasterKey containerKey;
    private MasterKey nodeKey;
    private int responseId;

    StandInNode(ResourceTracker tracker, int number, int rack) {
        this.tracker = tracker;
        // An address needs no look-up.
        id = NodeId.newInstance("127.1." + number + "." + rack, 8041);
    }

    static String rackOf(String host) {
        return "/rack" + host.substring(host.lastIndexOf('.') + 1);
    }

    void register(Resource offered) throws IOException, YarnException {
        var request = RegisterNodeManagerRequest.newInstance(id, 8042, offered, YarnVersionInfo.getVersion(), null, null);
        request.setNodeStatus(status());
        var response = tracker.registerNodeManager(request);
        containerKey = response.getContainerTokenMasterKey();
        nodeKey = response.getNMTokenMasterKey();
    }

    void start(ContainerId container) {
        containers.put(container, ContainerStatus.newInstance(container, ContainerState.RUNNING, "", 0));
    }

    /** A NodeManager reports at once when a container ends. */
    void end(ContainerId container) throws IOException, YarnException {
        if (complete(container)) {
            heartbeat();
        }
    }

    private boolean complete(ContainerId container) {
        var ended = ContainerStatus.newInstance(container, ContainerState.COMPLETE, "", 0);
        return containers.replace(container, ended) != null;
    }

    void heartbeat() throws IOException, YarnException {
        var response = tracker.nodeHeartbeat(NodeHeartbeatRequest.newInstance(status(), containerKey, nodeKey, null));
        responseId = response.getResponseId();
        containers.values().removeIf(status -> status.getState() == ContainerState.COMPLETE);
        response.getContainersToCleanup().forEach(this::complete);
    }

    private NodeStatus status() {
        return NodeStatus.newInstance(id, responseId, new ArrayList<>(containers.values()), null, health, null, null, null);
    }
}

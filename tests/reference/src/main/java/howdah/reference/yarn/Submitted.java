package howdah.reference.yarn;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What becomes of one application. The fields that are not transient are its part of the answer. */
final class Submitted {
    final transient Script.Application script;
    /** The tasks that have not succeeded, each with the nodes that it prefers. */
    final transient Map<Integer, List<String>> unfinished = new TreeMap<>();

    /** Its leaf, unless it was rejected. */
    String queue;
    String rejection;
    /** That leaf's guarantee and maximum in the application's partition, each as MiB and vcores. */
    long[] limits;
    /** For each period, the mean number of containers that it held besides its master's. */
    final List<Double> held = new ArrayList<>();
    /** When its master heard that a task had been preempted, in seconds. */
    final List<Double> preempted = new ArrayList<>();
    /** How many tasks were started on a node that they prefer, in the rack of one, and elsewhere. */
    final int[] locality = new int[3];
    /** How many masters it has had. */
    int masters;

    Submitted(Script.Application script) {
        this.script = script;
    }
}

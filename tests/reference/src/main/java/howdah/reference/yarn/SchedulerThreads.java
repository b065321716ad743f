package howdah.reference.yarn;

import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.PriorityBlockingQueue;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.util.concurrent.SubjectInheritingThread;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** Runs the bodies of the schedulers' own threads from the timeline. */
final class SchedulerThreads {
    private SchedulerThreads() {}

    static void schedule(ResourceManager rm, Timeline timeline) throws ReflectiveOperationException {
        if (rm.getResourceScheduler() instanceof FairScheduler fair) {
            long interval = fair.getConf().getUpdateInterval();
            Timeline.Action preempt = preemptionOf(fair, timeline);
            timeline.every(interval, interval, () -> {
                fair.update();
                preempt.run();
            });
        } else if (rm.getResourceScheduler() instanceof CapacityScheduler capacity
                && rm.getConfig().getBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, false)) {
            var policy = new ProportionalCapacityPreemptionPolicy(rm.getRMContext(), capacity, timeline);
            timeline.every(0, policy.getMonitoringInterval(), policy::editSchedule);
        }
    }

    /** Fair's thread takes starved applications from a queue until it is interrupted, and kills from a timer. */
    private static Timeline.Action preemptionOf(FairScheduler fair, Timeline timeline)
            throws ReflectiveOperationException {
        if (!(FieldUtils.readField(fair, "preemptionThread", true) instanceof SubjectInheritingThread thread)) {
            return () -> {};
        }
        ((Timer) FieldUtils.readField(thread, "preemptionTimer", true)).cancel();
        Timer timer = new Timer(true) {
            @Override
            public void schedule(TimerTask task, long delay) {
                timeline.after(delay, task::run);
            }
        };
        timer.cancel();
        FieldUtils.writeField(thread, "preemptionTimer", timer, true);

        Object starved = MethodUtils.invokeMethod(fair.getContext(), true, "getStarvedApps");
        var queue = (PriorityBlockingQueue<?>) FieldUtils.readField(starved, "appsToProcess", true);
        FieldUtils.writeField(starved, "appsToProcess", interruptingWhenEmpty(queue), true);
        return thread::work;
    }

    private static <T> PriorityBlockingQueue<T> interruptingWhenEmpty(PriorityBlockingQueue<T> like) {
        return new PriorityBlockingQueue<>(1, like.comparator()) {
            private static final long serialVersionUID = 1;

            @Override
            public T take() throws InterruptedException {
                if (isEmpty()) {
                    throw new InterruptedException();
                }
                return super.take();
            }
        };
    }
}

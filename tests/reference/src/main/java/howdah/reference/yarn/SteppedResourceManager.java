package howdah.reference.yarn;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.service.ServiceOperations;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.nodelabels.NodeAttributesManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEventType;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.NodeAttributesManagerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.util.Clock;

/**
 * Hadoop's ResourceManager on the caller's thread and clock. Its servers are not started: the stand-ins call the methods
 * of their protocols directly, and {@link #drain} then does what its dispatchers' threads would.
 */
final class SteppedResourceManager extends ResourceManager {
    private final Queue<Runnable> events = new ArrayDeque<>();
    private final Clock clock;
    private final Consumer<RMAppAttempt> launcher;

    SteppedResourceManager(Clock clock, Consumer<RMAppAttempt> launcher) {
        this.clock = clock;
        this.launcher = launcher;
    }

    /** Reads the configuration, and throws if Hadoop refuses it. */
    void open(Configuration conf) {
        init(conf);
        setRMStateStore(new NullRMStateStore() {
            @Override
            protected EventHandler<RMStateStoreEvent> getRMStateStoreEventHandler() {
                return event -> events.add(() -> handleStoreEvent(event));
            }
        });
        rmSecretManagerService.start();
    }

    void drain() {
        while (!events.isEmpty()) {
            events.remove().run();
        }
    }

    @Override
    protected void serviceStop() throws Exception {
        ServiceOperations.stopQuietly(activeServices);
        super.serviceStop();
    }

    @Override
    protected Dispatcher createDispatcher() {
        return new Dispatcher() {
            private final Map<Class<?>, List<EventHandler<Event<?>>>> handlers = new HashMap<>();

            @Override
            @SuppressWarnings("rawtypes")
            public EventHandler<Event> getEventHandler() {
                return event -> events.add(() -> dispatch(event));
            }

            private void dispatch(Event<?> event) {
                handlers.get(event.getType().getDeclaringClass()).forEach(handler -> handler.handle(event));
            }

            @Override
            @SuppressWarnings({"rawtypes", "unchecked"})
            public void register(Class<? extends Enum> type, EventHandler handler) {
                handlers.computeIfAbsent(type, key -> new ArrayList<>()).add(handler);
            }
        };
    }

    @Override
    protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
        return event -> scheduler.handle(event);
    }

    @Override
    protected ResourceScheduler createScheduler() {
        ResourceScheduler made = super.createScheduler();
        ((AbstractYarnScheduler<?, ?>) made).setClock(clock);
        return made;
    }

    @Override
    protected ApplicationMasterLauncher createAMLauncher() {
        return new ApplicationMasterLauncher(rmContext) {
            @Override
            public void handle(AMLauncherEvent event) {
                if (event.getType() == AMLauncherEventType.LAUNCH) {
                    launcher.accept(event.getAppAttempt());
                }
            }
        };
    }

    /** Hadoop's own keeps a store on disk. */
    @Override
    protected NodeAttributesManager createNodeAttributesManager() {
        NodeAttributesManagerImpl manager = new NodeAttributesManagerImpl() {
            @Override
            protected void initNodeAttributeStore(Configuration conf) {}
        };
        manager.setRMContext(rmContext);
        return manager;
    }
}

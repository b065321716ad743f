package howdah.reference.yarn;

import java.util.Comparator;
import java.util.PriorityQueue;
import org.apache.hadoop.yarn.util.Clock;

/** A clock that jumps from one action to the next, so that nothing ever waits. */
final class Timeline implements Clock {
    /** Something that happens at a moment. */
    interface Action {
        void run() throws Exception;
    }

    private record Entry(long time, long serial, Action action) {}

    /** Hadoop takes some times of zero to be unset. */
    private static final long ORIGIN = 1_000_000_000L;

    private final PriorityQueue<Entry> entries =
            new PriorityQueue<>(Comparator.comparingLong(Entry::time).thenComparingLong(Entry::serial));
    private long now;
    private long serial;

    @Override
    public long getTime() {
        return ORIGIN + now;
    }

    /** Milliseconds since the start. */
    long now() {
        return now;
    }

    void after(long delay, Action action) {
        entries.add(new Entry(now + delay, serial++, action));
    }

    void every(long first, long interval, Action action) {
        after(first, () -> {
            action.run();
            every(interval, interval, action);
        });
    }

    /** Runs what is due before the end, and {@code between} after each. */
    void runUntil(long end, Action between) throws Exception {
        while (!entries.isEmpty() && entries.peek().time() < end) {
            Entry next = entries.remove();
            now = next.time();
            next.action().run();
            between.run();
        }
    }
}

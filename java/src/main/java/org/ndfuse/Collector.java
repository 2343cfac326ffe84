package org.ndfuse;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Arrays;

/**
 * Frees the native side of handles that are garbage.
 *
 * <p>The JVM cannot see native memory, and so may not collect for a long time. This class asks for
 * a collection when that memory has grown by enough to pay for one, and when a limit is reached.
 */
final class Collector {
  private static final Cleaner CLEANER = Cleaner.create();

  /** As in slots.hpp. */
  private static final long CHECK_MEMORY_BIT = 1L << 62;

  private static final long LEAST_HEADROOM = 64L << 20;

  /** By default the heap may take a quarter of the memory that the machine or container has. */
  private static final long MOST_HEADROOM = Runtime.getRuntime().maxMemory() / 2;

  /** Few programs make garbage faster than a tenth of this, so pauses stay a small share. */
  private static final long HEADROOM_PER_NANOSECOND_OF_PAUSE = 32;

  /** What a handle may add to a pause. To wait longer would not spread that part any thinner. */
  private static final long NANOSECONDS_PER_HANDLE = 400;

  private static final Stripe[] STRIPES = new Stripe[16];

  private static volatile long headroom = LEAST_HEADROOM;
  private static volatile long threshold = LEAST_HEADROOM;

  static {
    for (int i = 0; i < STRIPES.length; i++) {
      STRIPES[i] = new Stripe();
    }
    CLEANER.register(new Object(), new AfterCollection());
  }

  private Collector() {}

  static void watch(Handle handle) {
    int stripe = System.identityHashCode(Thread.currentThread()) % STRIPES.length;
    STRIPES[stripe].add(new Watched(handle));
    if ((handle.id & CHECK_MEMORY_BIT) != 0 && Native.bytesInUse() > threshold) {
      collectIfDue();
    }
  }

  private static synchronized void collectIfDue() {
    if (Native.bytesInUse() > threshold) {
      collect();
    }
  }

  static synchronized void collect() {
    long start = System.nanoTime();
    for (Stripe stripe : STRIPES) {
      start += stripe.size * NANOSECONDS_PER_HANDLE;
    }
    WeakReference<Object> canary = new WeakReference<>(new Object());
    System.gc();
    if (canary.get() != null) {
      Native.forceCollection();
    }
    long earned = (System.nanoTime() - start) * HEADROOM_PER_NANOSECOND_OF_PAUSE;
    headroom = Math.max(LEAST_HEADROOM, Math.min(earned, MOST_HEADROOM));
    threshold = sweep();
  }

  /** Returns the threshold that suits what is left. */
  private static long sweep() {
    for (Stripe stripe : STRIPES) {
      long[] dead = stripe.removeDead();
      Native.freeAll(dead, dead.length);
    }
    Loans.sweep();
    long live = Native.bytesInUse();
    return live + Math.max(live, headroom);
  }

  /** Runs after the JVM's own collections, so that an idle program's garbage is freed too. */
  private static final class AfterCollection implements Runnable {
    @Override
    public void run() {
      CLEANER.register(new Object(), this);
      // A thread that is at a limit must not miss what this one is about to free.
      synchronized (Collector.class) {
        threshold = Math.min(threshold, sweep());
      }
    }
  }

  /**
   * A weak reference is cleared by the time that a collection ends, so nothing waits for a queue.
   */
  private static final class Watched extends WeakReference<Handle> {
    private final long id;

    Watched(Handle handle) {
      super(handle);
      id = handle.id;
    }
  }

  private static final class Stripe {
    private Watched[] watched = new Watched[64];
    private int size;

    synchronized void add(Watched one) {
      if (size == watched.length) {
        watched = Arrays.copyOf(watched, 2 * size);
      }
      watched[size++] = one;
    }

    synchronized long[] removeDead() {
      long[] dead = new long[size];
      int kept = 0;
      for (int i = 0; i < size; i++) {
        if (watched[i].get() == null) {
          dead[i - kept] = watched[i].id;
        } else {
          watched[kept++] = watched[i];
        }
      }
      Arrays.fill(watched, kept, size, null);
      int count = size - kept;
      size = kept;
      return Arrays.copyOf(dead, count);
    }
  }
}

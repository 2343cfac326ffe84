package org.ndfuse;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Ends each loan of native memory once its buffer is gone. A stale id only throws, but a stale
 * buffer would crash, so this waits until not even a finaliser can reach the buffer.
 */
final class Loans {
  private static final long MOST_WAITED_MILLISECONDS = 200;
  private static final List<Loan> OPEN = new ArrayList<>();

  private Loans() {}

  static synchronized void watch(ByteBuffer buffer, long id) {
    OPEN.add(new Loan(buffer, id));
  }

  static synchronized void sweep() {
    OPEN.removeIf(Loan::endIfGone);
  }

  private static final class Loan extends PhantomReference<ByteBuffer> {
    private final ReferenceQueue<ByteBuffer> queue;
    private final WeakReference<ByteBuffer> weak;
    private final long id;
    private boolean hasWaited;

    Loan(ByteBuffer buffer, long id) {
      this(buffer, id, new ReferenceQueue<>());
    }

    private Loan(ByteBuffer buffer, long id, ReferenceQueue<ByteBuffer> queue) {
      super(buffer, queue);
      this.queue = queue;
      this.weak = new WeakReference<>(buffer);
      this.id = id;
    }

    /** The weak reference is cleared at once, and tells that the phantom is about to be queued. */
    boolean endIfGone() {
      try {
        if (weak.get() != null
            || (hasWaited ? queue.poll() : queue.remove(MOST_WAITED_MILLISECONDS)) == null) {
          hasWaited = weak.get() == null;
          return false;
        }
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
        return false;
      }
      Native.free(id);
      return true;
    }
  }
}

package org.ndfuse;

/**
 * An array or object that lives in the native library. It is freed some time after it has become
 * garbage, or at once by {@link #close}.
 */
public class Handle implements AutoCloseable {
  /** A serialiser that copied this would name some other array in another process. */
  final transient long id;

  Handle(long id) {
    this.id = id;
    Collector.watch(this);
  }

  Handle(Call.Id given) {
    this(given.value);
  }

  /**
   * Frees this now. Views of an array, and results that are still to be computed from it, keep what
   * they need. Any later use throws {@link IllegalStateException}; closing again does nothing.
   */
  @Override
  public void close() {
    Native.free(id);
  }
}

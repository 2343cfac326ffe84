package org.ndfuse;

/** What an index takes of one axis, as in {@code x.get(interval(0, 2), all())}. */
public final class NDArrayIndex {
  // The kinds, as in wire.cpp.
  private static final int SLICE = 0;
  private static final int POSITION = 1;
  private static final int NEW_AXIS = 2;
  private static final int ARRAY = 3;

  private final int kind;
  private final Long start;
  private final Long stop;
  private final long step;
  private final NDArray array;

  private NDArrayIndex(int kind, Long start, Long stop, long step, NDArray array) {
    this.kind = kind;
    this.start = start;
    this.stop = stop;
    this.step = step;
    this.array = array;
  }

  /** Takes the whole axis. */
  public static NDArrayIndex all() {
    return slice(null, null, 1);
  }

  /** Takes one position, and drops the axis. A negative one counts from the end. */
  public static NDArrayIndex point(long position) {
    return new NDArrayIndex(POSITION, position, null, 1, null);
  }

  /** Takes the positions from {@code begin} up to but not including {@code end}. */
  public static NDArrayIndex interval(long begin, long end) {
    return slice(begin, end, 1);
  }

  /** Takes the positions from {@code begin} to {@code end}, which may be included. */
  public static NDArrayIndex interval(long begin, long end, boolean inclusive) {
    return inclusive ? slice(begin, end == -1 ? null : end + 1, 1) : slice(begin, end, 1);
  }

  /** Takes every {@code stride}th position from {@code begin}, up to but not including the end. */
  public static NDArrayIndex interval(long begin, long stride, long end) {
    return slice(begin, end, stride);
  }

  /** Takes Python's {@code start:stop:step}. Null is an open end, and the step may be negative. */
  public static NDArrayIndex slice(Long start, Long stop, long step) {
    return new NDArrayIndex(SLICE, start, stop, step, null);
  }

  /** Adds an axis of length 1. */
  public static NDArrayIndex newAxis() {
    return new NDArrayIndex(NEW_AXIS, null, null, 1, null);
  }

  /** Takes the positions in an array of integers, or where one of bools is true, as NumPy does. */
  public static NDArrayIndex of(NDArray positionsOrMask) {
    return new NDArrayIndex(ARRAY, null, null, 1, positionsOrMask);
  }

  boolean isArray() {
    return kind == ARRAY;
  }

  void putInto(Call call) {
    call.putInt(kind);
    if (kind == SLICE) {
      Wire.putOptionalInt(call, start);
      Wire.putOptionalInt(call, stop);
      call.putInt(step);
    } else if (kind == POSITION) {
      call.putInt(start);
    } else if (kind == ARRAY) {
      call.putArray(array);
    }
  }
}

package org.ndfuse;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Reads and writes the elements of a vector or matrix of floats with no native call, which would
 * take several times as long. It looks at the engine's own marks on the array to know if it may.
 *
 * <p>A window keeps the memory until it has been collected, so closing the array cannot crash it.
 */
final class Window {
  final boolean isVector;
  private final boolean isDouble;
  private final boolean isWritable;
  private final long rows;
  private final long columns;
  private final int rowBytes;
  private final int columnBytes;
  private final ByteBuffer elements;

  // The marks of `DirectAccess` in front.hpp, and their places.
  private final ByteBuffer marks;
  private final int traced;
  private final int observed;
  private final int readers;
  private final int exposures;
  private final int loans;

  private Window(NDArray x, ByteBuffer[] buffers, long[] words) {
    isVector = x.rank() == 1;
    isDouble = x.dataType() == DataType.DOUBLE;
    isWritable = !x.isReadOnly();
    rows = isVector ? 1 : x.size(0);
    columns = x.size(-1);
    int item = isDouble ? Double.BYTES : Float.BYTES;
    rowBytes = (int) x.stride()[0] * item;
    columnBytes = (int) x.stride()[x.rank() - 1] * item;
    elements = buffers[0].order(ByteOrder.nativeOrder());
    marks = buffers[1].order(ByteOrder.nativeOrder());
    traced = (int) words[1];
    observed = (int) words[2];
    readers = (int) words[3];
    exposures = (int) words[4];
    loans = (int) words[5];
  }

  /** Returns null if {@code x} cannot have one now. */
  static Window open(NDArray x) {
    boolean holdsFloats = x.dataType() == DataType.DOUBLE || x.dataType() == DataType.FLOAT;
    if (!holdsFloats || x.rank() < 1 || x.rank() > 2 || x.isEmpty()) {
      return null;
    }
    long reach = 1;
    for (int axis = 0; axis < x.rank(); axis++) {
      if (x.stride()[axis] < 0) {
        return null;
      }
      reach += (x.size(axis) - 1) * x.stride()[axis];
    }
    long bytes = reach * x.dataType().width();
    ByteBuffer[] buffers = new ByteBuffer[2];
    long[] words =
        bytes == (int) bytes ? Native.openWindow(x.id, (int) bytes, buffers, Scope.id()) : null;
    if (words == null) {
      return null;
    }
    Loans.watch(buffers[0], words[0]);
    return new Window(x, buffers, words);
  }

  boolean canRead(long row, long column) {
    boolean can =
        row >= 0 && row < rows && column >= 0 && column < columns && marks.get(traced) == 0;
    Reference.reachabilityFence(this);
    return can;
  }

  boolean canWrite(long row, long column) {
    boolean can = isWritable && canRead(row, column)
        && (marks.get(observed) | marks.getInt(readers) | marks.getInt(exposures)
               | marks.getInt(loans))
            == 0;
    Reference.reachabilityFence(this);
    return can;
  }

  double read(long row, long column) {
    int at = (int) row * rowBytes + (int) column * columnBytes;
    return isDouble ? elements.getDouble(at) : elements.getFloat(at);
  }

  void write(long row, long column, double value) {
    int at = (int) row * rowBytes + (int) column * columnBytes;
    if (isDouble) {
      elements.putDouble(at, value);
    } else {
      elements.putFloat(at, (float) value);
    }
  }
}

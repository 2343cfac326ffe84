package org.ndfuse;

import java.lang.ref.Reference;
import java.util.Arrays;

/** The part of {@link NDArray} that describes it. None of this computes its values. */
abstract class Shaped extends Handle {
  /** The dtype, the shape and the strides, which never change. Null until they are needed. */
  private transient volatile long[] description;

  private transient char ordering;

  Shaped(long id) {
    super(id);
  }

  static long[] longs(int[] values) {
    long[] wide = new long[values.length];
    for (int i = 0; i < wide.length; i++) {
      wide[i] = values[i];
    }
    return wide;
  }

  final NDArray self() {
    return (NDArray) this;
  }

  private long[] description() {
    long[] known = description;
    if (known == null) {
      known = Native.describe(id);
      Reference.reachabilityFence(this);
      description = known;
    }
    return known;
  }

  /** Returns the type of the elements. */
  public DataType dataType() {
    return DataType.of(description()[0]);
  }

  /** Returns the number of axes. */
  public int rank() {
    return description().length / 2;
  }

  /** Returns the length of each axis. */
  public long[] shape() {
    return Arrays.copyOfRange(description(), 1, 1 + rank());
  }

  /** Returns the step in memory along each axis, in elements. */
  public long[] stride() {
    return Arrays.copyOfRange(description(), 1 + rank(), 1 + 2 * rank());
  }

  /** Returns the length of one axis. A negative one counts from the last. */
  public long size(int dimension) {
    return description()[1 + axis(dimension)];
  }

  final int axis(int dimension) {
    if (dimension < -rank() || dimension >= rank()) {
      throw new AxisException("shape " + Arrays.toString(shape()) + " has no axis " + dimension);
    }
    return Math.floorMod(dimension, rank());
  }

  /** Returns the number of elements. */
  public long length() {
    long[] known = description();
    long count = 1;
    for (int i = 1; i <= known.length / 2; i++) {
      count *= known[i];
    }
    return count;
  }

  final void requireRank(String method, int least, int most) {
    if (rank() < least || rank() > most) {
      throw new ShapeException(method + " does not take shape " + Arrays.toString(shape()));
    }
  }

  /** Returns the number of rows of a matrix, or 1 for a vector. */
  public int rows() {
    requireRank("rows", 1, 2);
    return rank() == 1 ? 1 : Math.toIntExact(size(0));
  }

  /** Returns the number of columns of a matrix, or the length of a vector. */
  public int columns() {
    requireRank("columns", 1, 2);
    return Math.toIntExact(size(-1));
  }

  /** Returns whether it has one element, and at most two axes. */
  public boolean isScalar() {
    return length() == 1 && rank() <= 2;
  }

  /** Returns whether it has one axis, or is a matrix of one row or one column. */
  public boolean isVector() {
    return rank() == 1 || rank() == 2 && (size(0) == 1 || size(1) == 1) && length() > 1;
  }

  /** Returns whether it has two axes. */
  public boolean isMatrix() {
    return rank() == 2;
  }

  /** Returns whether it has no elements. */
  public boolean isEmpty() {
    return length() == 0;
  }

  /** Returns 'f' if its columns lie together in memory, and 'c' if its rows do. */
  public char ordering() {
    if (ordering == 0) {
      ordering = shapeInfo().order() == Order.F ? 'f' : 'c';
    }
    return ordering;
  }

  /** Returns its shape descriptor, which can be packed into ND4J's words and option bits. */
  public ShapeInfo shapeInfo() {
    return ArrayMethods.shapeInfo(self());
  }

  /** Returns whether it is dense, empty or compressed. */
  public ArrayKind kind() {
    return ArrayMethods.kind(self());
  }

  /** Returns the device that holds it: "cpu" or "cuda:N". */
  public String device() {
    return ArrayMethods.device(self());
  }

  /** Returns whether its elements have no gaps, in this order. */
  public boolean isContiguous(Order order) {
    return ArrayMethods.isContiguous(self(), order);
  }

  /** Returns whether writes to it are refused. */
  public boolean isReadOnly() {
    return ArrayMethods.isReadOnly(self());
  }

  /** Returns whether its values have yet to be computed. */
  public boolean isPending() {
    return ArrayMethods.isPending(self());
  }
}

package org.ndfuse;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The part of {@link NDArray} that reads and writes elements, one at a time or all together. */
abstract class Elements extends Shaped {
  /** A window costs about as much as so many native calls. */
  private static final int CALLS_BEFORE_WINDOW = 64;

  private transient Window window;
  private transient int calls;

  Elements(long id) {
    super(id);
  }

  @Override
  public void close() {
    window = null;
    super.close();
  }

  private void countCall() {
    if (++calls % CALLS_BEFORE_WINDOW == 0 && window == null) {
      window = Window.open(self());
    }
  }

  /** One index may stand for all, as the element's place in the array's own ordering. */
  private long[] position(long[] indices) {
    if (indices.length != 1 || rank() == 1) {
      return indices;
    }
    long length = length();
    if (indices[0] < -length || indices[0] >= length) {
      throw new IndexingException("index " + indices[0] + " is not among " + length + " elements");
    }
    long[] position = shape();
    long rest = Math.floorMod(indices[0], length);
    boolean isByColumns = ordering() == 'f';
    for (int step = 0; step < position.length; step++) {
      int axis = isByColumns ? step : position.length - 1 - step;
      long extent = position[axis];
      position[axis] = rest % extent;
      rest /= extent;
    }
    return position;
  }

  private double getReal(int rank, long i, long j) {
    double value = Native.getReal(id, rank, i, j, Scope.id());
    countCall();
    Reference.reachabilityFence(this);
    return value;
  }

  private NDArray setReal(int rank, long i, long j, double value) {
    Native.setReal(id, rank, i, j, value, Scope.id());
    countCall();
    Reference.reachabilityFence(this);
    return self();
  }

  /**
   * Returns element {@code i}, counted in its {@link #ordering}. A negative one counts from the
   * end.
   */
  public double getDouble(long i) {
    Window own = window;
    if (own != null && own.isVector && own.canRead(0, i)) {
      return own.read(0, i);
    }
    return rank() == 1 ? getReal(1, i, 0) : getDouble(new long[] {i});
  }

  /** Returns an element of a matrix. A vector counts as one row. */
  public double getDouble(long row, long column) {
    Window own = window;
    if (own != null && own.canRead(row, column)) {
      return own.read(row, column);
    }
    return row == 0 && rank() == 1 ? getReal(1, column, 0) : getReal(2, row, column);
  }

  /** Returns the element at an index for each axis. */
  public double getDouble(long... indices) {
    long[] at = position(indices);
    if (at.length > 2) {
      return Functions.getReal(self(), at);
    }
    return at.length == 2 ? getDouble(at[0], at[1])
                          : getReal(at.length, at.length == 0 ? 0 : at[0], 0);
  }

  /** Returns the element at an index for each axis. */
  public double getDouble(int[] indices) {
    return getDouble(longs(indices));
  }

  /** As {@link #getDouble(long...)}. */
  public float getFloat(long... indices) {
    return (float) getDouble(indices);
  }

  /** As {@link #getDouble(long...)}, without the fraction. */
  public long getLong(long... indices) {
    return Functions.getInteger(self(), position(indices));
  }

  /** As {@link #getLong}. Throws {@link RangeException} for an element that does not fit. */
  public int getInt(int... indices) {
    long value = getLong(longs(indices));
    if (value != (int) value) {
      throw new RangeException(value + " does not fit an int; use getLong");
    }
    return (int) value;
  }

  /** Returns a view of one element, as an array with no axes. */
  public NDArray getScalar(long... indices) {
    long[] at = position(indices);
    if (at.length != rank()) {
      throw new IndexingException("an element needs " + rank() + " indices, not " + at.length);
    }
    return self().get(
        Arrays.stream(at).mapToObj(NDArrayIndex::point).toArray(NDArrayIndex[] ::new));
  }

  /** Returns the only element: a {@link Long}, a {@link Double} or a {@link Complex}. */
  public Number item() {
    return ArrayMethods.item(self());
  }

  /** Writes element {@code i}, counted in its {@link #ordering}, and returns this array. */
  public NDArray putScalar(long i, double value) {
    return rank() == 1 ? putScalar(0, i, value) : putScalar(new long[] {i}, value);
  }

  /** As {@link #putScalar(long, double)}, and exact for every {@code long}. */
  public NDArray putScalar(long i, long value) {
    if (value == (int) value) {
      return putScalar(i, (double) value);
    }
    Functions.setInteger(self(), position(new long[] {i}), value);
    return self();
  }

  /** Writes an element of a matrix, and returns this array. A vector counts as one row. */
  public NDArray putScalar(long row, long column, double value) {
    Window own = window;
    if (own != null && own.canWrite(row, column)) {
      own.write(row, column, value);
      return self();
    }
    return row == 0 && rank() == 1 ? setReal(1, column, 0, value) : setReal(2, row, column, value);
  }

  /** Writes an element of an array of three axes, and returns this array. */
  public NDArray putScalar(long i, long j, long k, double value) {
    return putScalar(new long[] {i, j, k}, value);
  }

  /** Writes the element at an index for each axis, and returns this array. */
  public NDArray putScalar(long[] indices, double value) {
    long[] at = position(indices);
    if (at.length == 2) {
      return putScalar(at[0], at[1], value);
    }
    Functions.setReal(self(), at, value);
    return self();
  }

  /** Writes the element at an index for each axis, and returns this array. */
  public NDArray putScalar(int[] indices, double value) {
    return putScalar(longs(indices), value);
  }

  /** Writes an element of a matrix, and returns this array. */
  public NDArray put(int row, int column, Number value) {
    getScalar(row, column).assign(value);
    return self();
  }

  /** Writes the only element of {@code value} as element {@code i}, and returns this array. */
  public NDArray put(int i, NDArray value) {
    getScalar(i).assign(value);
    return self();
  }

  /** Fills Java arrays of {@code item} bytes each with the elements, in C order. */
  final <T> T[] copyInto(T[] pieces, int item, DataType type) {
    Native.copyOut(id, pieces, item, type.code, Scope.id());
    Reference.reachabilityFence(this);
    return pieces;
  }

  private int javaLength() {
    if (length() > Integer.MAX_VALUE) {
      throw new ShapeException(length() + " elements are too many for a Java array");
    }
    return (int) length();
  }

  /** Returns a copy of all the elements, in C order. */
  public double[] toDoubleVector() {
    return copyInto(new double[1][javaLength()], Double.BYTES, DataType.DOUBLE)[0];
  }

  /** Returns a copy of all the elements, in C order. */
  public float[] toFloatVector() {
    return copyInto(new float[1][javaLength()], Float.BYTES, DataType.FLOAT)[0];
  }

  /** Returns a copy of all the elements, in C order, cast as by {@code castTo}. */
  public int[] toIntVector() {
    return copyInto(new int[1][javaLength()], Integer.BYTES, DataType.INT)[0];
  }

  /** Returns a copy of all the elements, in C order, cast as by {@code castTo}. */
  public long[] toLongVector() {
    return copyInto(new long[1][javaLength()], Long.BYTES, DataType.LONG)[0];
  }

  /** Returns a copy of a matrix. */
  public double[][] toDoubleMatrix() {
    return copyInto(new double[rows()][columns()], Double.BYTES, DataType.DOUBLE);
  }

  /** Returns a copy of a matrix. */
  public float[][] toFloatMatrix() {
    return copyInto(new float[rows()][columns()], Float.BYTES, DataType.FLOAT);
  }

  /**
   * Returns a direct buffer over the elements, with no copy. It stays valid even if the array is
   * closed. Until it has been collected, ops that read the array run at once and do not fuse. The
   * array must be on the CPU, have no gaps, and be under 2 GiB.
   */
  public ByteBuffer asByteBuffer() {
    long[] loan = new long[1];
    ByteBuffer buffer = Native.lend(id, loan, Scope.id());
    Loans.watch(buffer, loan[0]);
    return (isReadOnly() ? buffer.asReadOnlyBuffer() : buffer).order(ByteOrder.nativeOrder());
  }

  /** Returns the elements as one list, in their order in memory. */
  public DataBuffer data() {
    return new DataBuffer(self());
  }
}

package org.ndfuse;

import java.util.Arrays;
import java.util.List;

/** The part of {@link NDArray} that takes parts of it, rearranges it, and writes to its parts. */
abstract class Views extends Elements {
  Views(long id) {
    super(id);
  }

  /** Returns a view of the part that the indices take. Axes that they leave out are taken whole. */
  public NDArray get(NDArrayIndex... indices) {
    return Functions.selectAt(self(), Arrays.asList(indices));
  }

  /** Writes {@code value} to the part that the indices take, and returns this array. */
  public NDArray put(NDArrayIndex[] indices, NDArray value) {
    if (Arrays.stream(indices).anyMatch(NDArrayIndex::isArray)) {
      Functions.setAt(self(), Arrays.asList(indices), value);
    } else {
      get(indices).assign(value);
    }
    return self();
  }

  /** Fills the part that the indices take, and returns this array. */
  public NDArray put(NDArrayIndex[] indices, Number value) {
    Functions.setAt(self(), Arrays.asList(indices), value);
    return self();
  }

  /**
   * Writes {@code value}, which is broadcast and cast, and returns this array. A vector may be
   * written to a row or a column, and the other way round.
   */
  public NDArray assign(NDArray value) {
    boolean isTurned = isVector() && value.isVector() && value.length() == length()
        && !Arrays.equals(shape(), value.shape());
    ArrayMethods.assign(self(), isTurned ? value.reshape(shape()) : value);
    return self();
  }

  /** Fills this array, and returns it. */
  public NDArray assign(Number value) {
    ArrayMethods.assign(self(), value);
    return self();
  }

  /** Returns a view of position {@code i} of the first axis, without that axis. */
  public NDArray slice(long i) {
    return slice(i, 0);
  }

  /** Returns a view of position {@code i} of an axis, without that axis. */
  public NDArray slice(long i, int dimension) {
    return along(dimension, NDArrayIndex.point(i));
  }

  private NDArray along(int dimension, NDArrayIndex index) {
    NDArrayIndex[] indices = new NDArrayIndex[axis(dimension) + 1];
    Arrays.fill(indices, NDArrayIndex.all());
    indices[indices.length - 1] = index;
    return get(indices);
  }

  /** Returns a view of a row, as a vector. A vector counts as one row. */
  public NDArray getRow(long row) {
    if (row == 0 && rank() == 1) {
      return self();
    }
    requireRank("getRow", 2, 2);
    return slice(row, 0);
  }

  /** Returns a view of a row, which with {@code keepDim} is a matrix of one row. */
  public NDArray getRow(long row, boolean keepDim) {
    return keepDim ? getRow(row).reshape(1, -1) : getRow(row);
  }

  /** Returns a view of a column, as a vector. A matrix that is one column gives itself. */
  public NDArray getColumn(long column) {
    requireRank("getColumn", 2, 2);
    return column == 0 && columns() == 1 && rows() > 1 ? self() : slice(column, 1);
  }

  /** Returns a view of a column, which with {@code keepDim} is a matrix of one column. */
  public NDArray getColumn(long column, boolean keepDim) {
    return keepDim ? getColumn(column).reshape(-1, 1) : getColumn(column);
  }

  /** Returns a copy of these rows. */
  public NDArray getRows(int... rows) {
    return along(0, NDArrayIndex.of(Nd.createFromArray(rows)));
  }

  /** Returns a copy of these columns. */
  public NDArray getColumns(int... columns) {
    return along(1, NDArrayIndex.of(Nd.createFromArray(columns)));
  }

  /** Writes a row, and returns this array. */
  public NDArray putRow(long row, NDArray values) {
    getRow(row).assign(values);
    return self();
  }

  /** Writes position {@code i} of the first axis, and returns this array. */
  public NDArray putSlice(int i, NDArray values) {
    NDArray part = slice(i);
    part.assign(values.length() == part.length() && values.isVector() ? values.reshape(part.shape())
                                                                      : values);
    return self();
  }

  /** Writes a column, and returns this array. */
  public NDArray putColumn(int column, NDArray values) {
    getColumn(column).assign(values);
    return self();
  }

  private SubArrays subArrays(int[] dimensions) {
    long[] axes = Arrays.stream(dimensions).map(this::axis).sorted().asLongStream().toArray();
    return new SubArrays(self(), axes);
  }

  /** Returns a view of one of the sub-arrays that have these axes, counted in C order. */
  public NDArray tensorAlongDimension(long index, int... dimensions) {
    try (SubArrays all = subArrays(dimensions)) {
      return all.at(index);
    }
  }

  /** Returns the number of sub-arrays that have these axes. */
  public long tensorsAlongDimension(int... dimensions) {
    try (SubArrays all = subArrays(dimensions)) {
      return all.size();
    }
  }

  /**
   * Returns the elements, read in C order, in a new shape. It is a view if that is possible, and
   * otherwise a copy. One length may be -1.
   */
  public NDArray reshape(long... shape) {
    return Functions.reshape(self(), shape);
  }

  /** As {@link #reshape(long...)}. */
  public NDArray reshape(int[] shape) {
    return reshape(longs(shape));
  }

  /** As {@link #reshape(char, long...)}. */
  public NDArray reshape(char order, int[] shape) {
    return reshape(order, longs(shape));
  }

  /** As {@link #reshape(long...)}, in the order 'c' or 'f'. */
  public NDArray reshape(char order, long... shape) {
    if (Nd.orderOf(order) == Order.C) {
      return reshape(shape);
    }
    long[] reversed = new long[shape.length];
    Arrays.setAll(reversed, i -> shape[shape.length - 1 - i]);
    return transpose().reshape(reversed).transpose();
  }

  /** Returns the elements as a vector, in C order: a view if that is possible. */
  public NDArray ravel() {
    return reshape(-1);
  }

  /** Returns a view with the axes in reverse. */
  public NDArray transpose() {
    return ArrayMethods.T(self());
  }

  /** Returns a view whose axis {@code i} is this array's axis {@code axes[i]}. */
  public NDArray permute(int... axes) {
    return Functions.permuteDims(self(), longs(axes));
  }

  /** Returns a view with two axes exchanged. */
  public NDArray swapAxes(int first, int second) {
    return Functions.swapaxes(self(), first, second);
  }

  /** Returns a read-only view that repeats this array to fill {@code shape}. */
  public NDArray broadcast(long... shape) {
    return Functions.broadcastTo(self(), shape);
  }

  /** Returns a copy in C order. */
  public NDArray dup() {
    return dup('c');
  }

  /** Returns a copy in the order 'c' or 'f'. */
  public NDArray dup(char order) {
    return Functions.copy(self(), new CopyOptions().order(Nd.orderOf(order)));
  }

  /** Returns a copy of another type, or this array if it has that type. */
  public NDArray castTo(DataType type) {
    return type == dataType() ? self() : Functions.astype(self(), type);
  }

  /** Returns a copy on a device, "cpu" or "cuda:N", or a view if it is there already. */
  public NDArray toDevice(String device) {
    return ArrayMethods.toDevice(self(), device);
  }

  /** Computes the values now, if they are pending, and returns this array. */
  public NDArray eval() {
    Functions.eval(List.of(self()));
    return self();
  }
}

package org.ndfuse;

/** An array's elements as one list, in their order in memory. It is a view. */
public final class DataBuffer {
  private final NDArray array;

  DataBuffer(NDArray array) {
    this.array = array;
  }

  private NDArray inOrder() {
    return array.ordering() == 'f' ? array.transpose() : array;
  }

  /** Returns the number of elements. */
  public long length() {
    return array.length();
  }

  /** Returns the type of the elements. */
  public DataType dataType() {
    return array.dataType();
  }

  /** Returns element {@code i}. */
  public double getDouble(long i) {
    return array.getDouble(i);
  }

  /** Writes element {@code i}. */
  public void put(long i, double value) {
    array.putScalar(i, value);
  }

  /** Returns a copy of the elements. */
  public double[] asDouble() {
    return inOrder().toDoubleVector();
  }

  /** Returns a copy of the elements. */
  public float[] asFloat() {
    return inOrder().toFloatVector();
  }

  /** Returns a copy of the elements. */
  public int[] asInt() {
    return inOrder().toIntVector();
  }

  /** Returns a copy of the elements. */
  public long[] asLong() {
    return inOrder().toLongVector();
  }
}

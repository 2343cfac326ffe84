package org.ndfuse;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** The part of {@link Nd} that makes arrays. */
public class Factories extends Functions {
  static volatile DataType defaultType = DataType.DOUBLE;
  static final SeededRandom RANDOM = new SeededRandom();

  Factories() {}

  static Order orderOf(char order) {
    if (order != 'c' && order != 'f') {
      throw new ArgumentException("an order is 'c' or 'f', not '" + order + "'");
    }
    return order == 'c' ? Order.C : Order.F;
  }

  private static CreateOptions of(DataType type) {
    return new CreateOptions().dtype(Objects.requireNonNull(type));
  }

  /** The pieces are Java arrays of {@code item} bytes each, with the elements in C order. */
  static NDArray copyOf(Object[] pieces, int item, DataType type, long... shape) {
    // The library reads these twice, so no other thread may have them.
    Object[] own = pieces.clone();
    for (Object piece : own) {
      Objects.requireNonNull(piece);
    }
    return new NDArray(Native.copyIn(own, item, type.code, shape.clone(), Scope.id()));
  }

  private static NDArray matrixOf(Object[] rows, int item, DataType type) {
    int columns = rows.length == 0 ? 0 : java.lang.reflect.Array.getLength(rows[0]);
    for (Object row : rows) {
      if (java.lang.reflect.Array.getLength(row) != columns) {
        throw new ShapeException("the rows of a matrix must all have " + columns + " elements");
      }
    }
    return copyOf(rows, item, type, rows.length, columns);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(double... values) {
    return create(values, values.length);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(float... values) {
    return create(values, values.length);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(int... values) {
    return copyOf(new Object[] {values}, Integer.BYTES, DataType.INT, values.length);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(long... values) {
    return copyOf(new Object[] {values}, Long.BYTES, DataType.LONG, values.length);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(byte[] values) {
    return copyOf(new Object[] {values}, Byte.BYTES, DataType.BYTE, values.length);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray createFromArray(boolean... values) {
    return copyOf(new Object[] {values}, Byte.BYTES, DataType.BOOL, values.length);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray createFromArray(double[][] rows) {
    return matrixOf(rows, Double.BYTES, DataType.DOUBLE);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray createFromArray(float[][] rows) {
    return matrixOf(rows, Float.BYTES, DataType.FLOAT);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray createFromArray(int[][] rows) {
    return matrixOf(rows, Integer.BYTES, DataType.INT);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray createFromArray(long[][] rows) {
    return matrixOf(rows, Long.BYTES, DataType.LONG);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray create(double[] values) {
    return createFromArray(values);
  }

  /** Makes a vector of a copy of the values. */
  public static NDArray create(float[] values) {
    return createFromArray(values);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray create(double[][] rows) {
    return createFromArray(rows);
  }

  /** Makes a matrix of a copy of the rows. */
  public static NDArray create(float[][] rows) {
    return createFromArray(rows);
  }

  /** Makes an array of a copy of the values, which are in C order. */
  public static NDArray create(double[] values, long... shape) {
    return copyOf(new Object[] {values}, Double.BYTES, DataType.DOUBLE, shape);
  }

  /** Makes an array of a copy of the values, which are in C order. */
  public static NDArray create(float[] values, long... shape) {
    return copyOf(new Object[] {values}, Float.BYTES, DataType.FLOAT, shape);
  }

  /** Makes an array of a copy of the values, which are in C order. */
  public static NDArray create(double[] values, int[] shape) {
    return create(values, Shaped.longs(shape));
  }

  /** Makes an array of a copy of the values, which are in C order. */
  public static NDArray create(float[] values, int[] shape) {
    return create(values, Shaped.longs(shape));
  }

  /** Makes an array of a copy of the values, which are in the order 'c' or 'f'. */
  public static NDArray create(double[] values, long[] shape, char order) {
    return create(values).reshape(order, shape);
  }

  /** Makes an array of a copy of the values, which are in the order 'c' or 'f'. */
  public static NDArray create(float[] values, long[] shape, char order) {
    return create(values).reshape(order, shape);
  }

  /** Makes an array of zeros. */
  public static NDArray create(long... shape) {
    return zeros(shape);
  }

  /** Makes an array of zeros. */
  public static NDArray create(int[] shape) {
    return zeros(shape);
  }

  /** Makes an array of zeros. */
  public static NDArray create(DataType type, long... shape) {
    return zeros(type, shape);
  }

  /**
   * Makes an array over the remaining bytes of a direct buffer, with no copy. The buffer must be in
   * the native order of bytes. Since it may be written at any time, ops that read the array run at
   * once, unless they are in a {@link Nd#deferred} scope.
   */
  public static NDArray wrap(ByteBuffer buffer, DataType type, long... shape) {
    if (!buffer.isDirect() || buffer.order() != ByteOrder.nativeOrder() && type.width() > 1) {
      throw new ArgumentException("wrap needs a direct buffer in ByteOrder.nativeOrder()");
    }
    return new NDArray(
        Native.wrap(buffer.slice(), buffer.isReadOnly(), type.code, shape.clone(), Scope.id()));
  }

  /** Makes an array whose values are unspecified. */
  public static NDArray createUninitialized(long... shape) {
    return createUninitialized(defaultType, shape);
  }

  /** Makes an array whose values are unspecified. */
  public static NDArray createUninitialized(DataType type, long... shape) {
    return empty(shape, of(type));
  }

  /** Makes an array of zeros. */
  public static NDArray zeros(long... shape) {
    return zeros(defaultType, shape);
  }

  /** Makes an array of zeros. */
  public static NDArray zeros(int[] shape) {
    return zeros(Shaped.longs(shape));
  }

  /** Makes an array of zeros. */
  public static NDArray zeros(DataType type, long... shape) {
    return zeros(shape, of(type));
  }

  /** Makes an array of ones. */
  public static NDArray ones(long... shape) {
    return ones(defaultType, shape);
  }

  /** Makes an array of ones. */
  public static NDArray ones(int[] shape) {
    return ones(Shaped.longs(shape));
  }

  /** Makes an array of ones. */
  public static NDArray ones(DataType type, long... shape) {
    return ones(shape, of(type));
  }

  /** Makes an array that is filled with {@code value}. */
  public static NDArray valueArrayOf(long[] shape, double value) {
    return valueArrayOf(shape, value, defaultType);
  }

  /** Makes an array that is filled with {@code value}. */
  public static NDArray valueArrayOf(int[] shape, double value) {
    return valueArrayOf(Shaped.longs(shape), value);
  }

  /** Makes an array that is filled with {@code value}. */
  public static NDArray valueArrayOf(long[] shape, double value, DataType type) {
    return full(shape, value, of(type));
  }

  /** Makes a matrix that is filled with {@code value}. */
  public static NDArray valueArrayOf(long rows, long columns, double value) {
    return valueArrayOf(new long[] {rows, columns}, value);
  }

  /** Makes an array with no axes. */
  public static NDArray scalar(DataType type, Number value) {
    return full(new long[0], value, of(type));
  }

  /** Makes an array with no axes. */
  public static NDArray scalar(double value) {
    return scalar(DataType.DOUBLE, value);
  }

  /** Makes an array with no axes. */
  public static NDArray scalar(float value) {
    return scalar(DataType.FLOAT, value);
  }

  /** Makes an array with no axes. */
  public static NDArray scalar(int value) {
    return scalar(DataType.INT, value);
  }

  /** Makes an array with no axes. */
  public static NDArray scalar(long value) {
    return scalar(DataType.LONG, value);
  }

  /** Makes the identity matrix. */
  public static NDArray eye(long n) {
    return eye(n, new EyeOptions().dtype(defaultType));
  }

  /** Makes the vector 0, 1, and so on, up to but not including {@code end}. */
  public static NDArray arange(double end) {
    return arange(0.0, end);
  }

  /** Makes the vector from {@code begin} in steps of 1, up to but not including {@code end}. */
  public static NDArray arange(double begin, double end) {
    return arange(begin, end, 1.0);
  }

  /** Makes the vector from {@code begin} in steps, up to but not including {@code end}. */
  public static NDArray arange(double begin, double end, double step) {
    return arange(begin, end, step, new ArangeOptions().dtype(defaultType));
  }

  /** Makes a vector of evenly spaced values from {@code lower} to {@code upper}, both included. */
  public static NDArray linspace(double lower, double upper, long count) {
    return linspace(lower, upper, count, defaultType);
  }

  /** Makes a vector of evenly spaced values from {@code lower} to {@code upper}, both included. */
  public static NDArray linspace(double lower, double upper, long count, DataType type) {
    return linspace(lower, upper, count, new LinspaceOptions().dtype(type));
  }

  /** Draws an array uniformly from 0 up to but not including 1. */
  public static NDArray rand(long... shape) {
    return rand(defaultType, shape);
  }

  /** Draws an array uniformly from 0 up to but not including 1. */
  public static NDArray rand(int[] shape) {
    return rand(Shaped.longs(shape));
  }

  /** Draws an array uniformly from 0 up to but not including 1. */
  public static NDArray rand(DataType type, long... shape) {
    return RANDOM.generator().random(new Rng.DrawOptions().size(shape).dtype(type));
  }

  /** Draws an array from the standard normal distribution. */
  public static NDArray randn(long... shape) {
    return randn(defaultType, shape);
  }

  /** Draws an array from the standard normal distribution. */
  public static NDArray randn(int[] shape) {
    return randn(Shaped.longs(shape));
  }

  /** Draws an array from the standard normal distribution. */
  public static NDArray randn(DataType type, long... shape) {
    return RANDOM.generator().standardNormal(new Rng.DrawOptions().size(shape).dtype(type));
  }
}

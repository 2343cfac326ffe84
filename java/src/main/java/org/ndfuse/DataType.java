package org.ndfuse;

/** The type of an array's elements, by ND4J's names. */
public enum DataType {
  // In the order of dtype.hpp.
  BOOL,
  BYTE,
  SHORT,
  INT,
  LONG,
  UBYTE,
  UINT16,
  UINT32,
  UINT64,
  HALF,
  BFLOAT16,
  FLOAT,
  DOUBLE,
  COMPLEX64,
  COMPLEX128;

  public static final DataType INT8 = BYTE;
  public static final DataType INT16 = SHORT;
  public static final DataType INT32 = INT;
  public static final DataType INT64 = LONG;
  public static final DataType UINT8 = UBYTE;
  public static final DataType FLOAT16 = HALF;
  public static final DataType FLOAT32 = FLOAT;
  public static final DataType FLOAT64 = DOUBLE;

  private static final DataType[] ALL = values();

  final int code = ordinal();

  static DataType of(long code) {
    return ALL[(int) code];
  }

  /** Returns whether its elements are real floats. */
  public boolean isFPType() {
    return code >= HALF.code && code <= DOUBLE.code;
  }

  /** Returns whether its elements are integers. */
  public boolean isIntType() {
    return code >= BYTE.code && code <= UINT64.code;
  }

  /** Returns the bytes of one element. */
  public int width() {
    return (int) Functions.itemsize(this);
  }
}

package org.ndfuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.Reference;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * One call of a generated function. Its arguments are put into a list of 64-bit words, and its
 * result is taken from another. wire.hpp is the other end.
 */
final class Call {
  /** In place of a function's number: the first argument is the function. */
  static final int CALL_FUNCTION = -1;

  // The kinds of number, as in wire.cpp.
  private static final int BOOLEAN = 0;
  private static final int INTEGER = 1;
  private static final int REAL = 2;
  private static final int COMPLEX = 3;
  private static final int UNSIGNED = 4;

  private long[] words = new long[24];
  private int size;

  /** The callbacks, and the handles, which must not be collected while their ids are in use. */
  private Object[] objects = new Object[4];

  private int objectCount;
  private boolean hasCallbacks;
  private long[] results;
  private int next;

  Call() {}

  Call(long[] results) {
    this.results = results;
  }

  /** A new handle's id, which is a class of its own so as to match no public constructor. */
  static final class Id {
    final long value;

    Id(long value) {
      this.value = value;
    }
  }

  static boolean isWhole(Object value) {
    return value instanceof Integer || value instanceof Long || value instanceof Short
        || value instanceof Byte;
  }

  static RuntimeException wrongType(Object value, String expected) {
    String found = value == null ? "null" : value.getClass().getName();
    return new ArgumentException("expected " + expected + ", not " + found);
  }

  void run(int function) {
    long[] spilled = Native.call(function, words, size, objects, hasCallbacks, Scope.id());
    Reference.reachabilityFence(objects);
    results = spilled == null ? words : spilled;
    next = spilled == null ? size : 0;
  }

  private void reserve(int count) {
    if (size + count > words.length) {
      words = Arrays.copyOf(words, Math.max(2 * words.length, size + count));
    }
  }

  private int hold(Object object) {
    if (objectCount == objects.length) {
      objects = Arrays.copyOf(objects, 2 * objectCount);
    }
    objects[objectCount] = object;
    return objectCount++;
  }

  void putInt(long value) {
    reserve(1);
    words[size++] = value;
  }

  void putUint(long value) {
    putInt(value);
  }

  void putInt32(int value) {
    putInt(value);
  }

  void putChar(char value) {
    putInt(value);
  }

  void putBool(boolean value) {
    putInt(value ? 1 : 0);
  }

  void putReal(double value) {
    putInt(Double.doubleToRawLongBits(value));
  }

  private static ByteBuffer padded(int bytes) {
    return ByteBuffer.allocate((bytes + 7) / 8 * 8).order(ByteOrder.nativeOrder());
  }

  void putByteList(byte[] value) {
    putInt(value.length);
    ByteBuffer bytes = padded(value.length).put(value).clear();
    int count = bytes.capacity() / 8;
    reserve(count);
    bytes.asLongBuffer().get(words, size, count);
    size += count;
  }

  void putText(String value) {
    putByteList(value.getBytes(UTF_8));
  }

  void putTextMap(Map<String, String> value) {
    Map<String, String> copy = new LinkedHashMap<>(value);
    putInt(copy.size());
    for (Map.Entry<String, String> entry : copy.entrySet()) {
      putInt(2);
      putText(entry.getKey());
      putText(entry.getValue());
    }
  }

  void putHandle(Handle value) {
    putInt(value.id);
    hold(value);
  }

  void putArray(NDArray value) {
    putHandle(value);
  }

  void putCallback(Callback value) {
    hasCallbacks = true;
    putInt(hold(value));
  }

  void putScalar(Number value) {
    if (value instanceof Complex) {
      putInt(COMPLEX);
      putReal(((Complex) value).real());
      putReal(((Complex) value).imag());
    } else if (value instanceof BigInteger) {
      BigInteger whole = (BigInteger) value;
      if (whole.bitLength() > (whole.signum() < 0 ? 63 : 64)) {
        throw new RangeException(whole + " does not fit 64 bits");
      }
      putInt(whole.signum() < 0 ? INTEGER : UNSIGNED);
      putInt(whole.longValue());
    } else if (isWhole(value)) {
      putInt(INTEGER);
      putInt(value.longValue());
    } else {
      putInt(REAL);
      putReal(value.doubleValue());
    }
  }

  void putOperand(Object value) {
    putBool(value instanceof NDArray);
    if (value instanceof NDArray) {
      putArray((NDArray) value);
    } else if (value instanceof Number) {
      putScalar((Number) value);
    } else if (value instanceof Boolean) {
      putInt(BOOLEAN);
      putBool((Boolean) value);
    } else {
      throw wrongType(value, "NDArray or Number");
    }
  }

  void putKey(NDArrayIndex value) {
    value.putInto(this);
  }

  long takeInt() {
    return results[next++];
  }

  long takeUint() {
    return takeInt();
  }

  int takeInt32() {
    return (int) takeInt();
  }

  boolean takeBool() {
    return takeInt() != 0;
  }

  double takeReal() {
    return Double.longBitsToDouble(takeInt());
  }

  byte[] takeByteList() {
    int length = takeInt32();
    ByteBuffer bytes = padded(length);
    bytes.asLongBuffer().put(results, next, bytes.capacity() / 8);
    next += bytes.capacity() / 8;
    return Arrays.copyOf(bytes.array(), length);
  }

  String takeText() {
    return new String(takeByteList(), UTF_8);
  }

  Map<String, String> takeTextMap() {
    Map<String, String> map = new LinkedHashMap<>();
    for (long left = takeInt(); left > 0; left--) {
      takeInt();
      map.put(takeText(), takeText());
    }
    return map;
  }

  Id takeId() {
    return new Id(takeInt());
  }

  NDArray takeArray() {
    return new NDArray(takeInt());
  }

  Number takeScalar() {
    switch (takeInt32()) {
      case INTEGER:
        return takeInt();
      case UNSIGNED:
        return new BigInteger(Long.toUnsignedString(takeInt()));
      case REAL:
        return takeReal();
      default:
        return new Complex(takeReal(), takeReal());
    }
  }
}

package org.ndfuse;

import java.lang.ref.Reference;
import java.math.BigInteger;

/** The part of {@link NDArray} that combines it with another array or a number, by elements. */
abstract class Arithmetic extends Views {
  // The flags, as in arrays.cpp.
  private static final int WHOLE = 1;
  private static final int REVERSED = 2;
  private static final int IN_PLACE = 4;

  Arithmetic(long id) {
    super(id);
  }

  private NDArray run(Op op, long other, long bits, int flags) {
    long made = Native.binary(op.code, id, other, bits, flags, Scope.id());
    Reference.reachabilityFence(this);
    return (flags & IN_PLACE) != 0 ? self() : new NDArray(made);
  }

  private NDArray apply(Op op, NDArray other, int flags) {
    NDArray result = run(op, other.id, 0, flags);
    Reference.reachabilityFence(other);
    return result;
  }

  private NDArray apply(Op op, Number other, int flags) {
    if (Call.isWhole(other)) {
      return run(op, 0, other.longValue(), flags | WHOLE);
    }
    if (other instanceof Complex || other instanceof BigInteger) {
      AsarrayOptions like = new AsarrayOptions().dtype(Functions.resultType(dataType(), other));
      return apply(op, Functions.asarray(other, like.device(device())), flags);
    }
    return run(op, 0, Double.doubleToRawLongBits(other.doubleValue()), flags);
  }

  /** Gives this array the values of {@code value}, a new array that is closed, and returns this. */
  final NDArray overwrite(NDArray value) {
    Native.overwrite(id, value.id, Scope.id());
    Reference.reachabilityFence(this);
    Reference.reachabilityFence(value);
    return self();
  }

  /** Returns {@code -this}. */
  public NDArray neg() {
    return Functions.negative(self());
  }

  /** Writes {@code -this} to this array, and returns it. */
  public NDArray negi() {
    return overwrite(neg());
  }

  /** Returns {@code this + other}. */
  public NDArray add(NDArray other) {
    return apply(Op.ADD, other, 0);
  }

  /** Returns {@code this + other}. */
  public NDArray add(Number other) {
    return apply(Op.ADD, other, 0);
  }

  /** Writes {@code this + other} to this array, and returns it. */
  public NDArray addi(NDArray other) {
    return apply(Op.ADD, other, IN_PLACE);
  }

  /** Writes {@code this + other} to this array, and returns it. */
  public NDArray addi(Number other) {
    return apply(Op.ADD, other, IN_PLACE);
  }

  /** Returns {@code this - other}. */
  public NDArray sub(NDArray other) {
    return apply(Op.SUBTRACT, other, 0);
  }

  /** Returns {@code this - other}. */
  public NDArray sub(Number other) {
    return apply(Op.SUBTRACT, other, 0);
  }

  /** Writes {@code this - other} to this array, and returns it. */
  public NDArray subi(NDArray other) {
    return apply(Op.SUBTRACT, other, IN_PLACE);
  }

  /** Writes {@code this - other} to this array, and returns it. */
  public NDArray subi(Number other) {
    return apply(Op.SUBTRACT, other, IN_PLACE);
  }

  /** Returns {@code this * other}. */
  public NDArray mul(NDArray other) {
    return apply(Op.MULTIPLY, other, 0);
  }

  /** Returns {@code this * other}. */
  public NDArray mul(Number other) {
    return apply(Op.MULTIPLY, other, 0);
  }

  /** Writes {@code this * other} to this array, and returns it. */
  public NDArray muli(NDArray other) {
    return apply(Op.MULTIPLY, other, IN_PLACE);
  }

  /** Writes {@code this * other} to this array, and returns it. */
  public NDArray muli(Number other) {
    return apply(Op.MULTIPLY, other, IN_PLACE);
  }

  /** Returns {@code this / other}. A quotient of integers is rounded toward 0. */
  public NDArray div(NDArray other) {
    return apply(Op.DIVIDE, other, 0);
  }

  /** Returns {@code this / other}. A quotient of integers is rounded toward 0. */
  public NDArray div(Number other) {
    return apply(Op.DIVIDE, other, 0);
  }

  /** Writes {@code this / other} to this array, and returns it. */
  public NDArray divi(NDArray other) {
    return apply(Op.DIVIDE, other, IN_PLACE);
  }

  /** Writes {@code this / other} to this array, and returns it. */
  public NDArray divi(Number other) {
    return apply(Op.DIVIDE, other, IN_PLACE);
  }

  /** Returns {@code other - this}. */
  public NDArray rsub(NDArray other) {
    return apply(Op.SUBTRACT, other, REVERSED);
  }

  /** Returns {@code other - this}. */
  public NDArray rsub(Number other) {
    return apply(Op.SUBTRACT, other, REVERSED);
  }

  /** Writes {@code other - this} to this array, and returns it. */
  public NDArray rsubi(NDArray other) {
    return apply(Op.SUBTRACT, other, REVERSED | IN_PLACE);
  }

  /** Writes {@code other - this} to this array, and returns it. */
  public NDArray rsubi(Number other) {
    return apply(Op.SUBTRACT, other, REVERSED | IN_PLACE);
  }

  /** Returns {@code other / this}. */
  public NDArray rdiv(NDArray other) {
    return apply(Op.DIVIDE, other, REVERSED);
  }

  /** Returns {@code other / this}. */
  public NDArray rdiv(Number other) {
    return apply(Op.DIVIDE, other, REVERSED);
  }

  /** Writes {@code other / this} to this array, and returns it. */
  public NDArray rdivi(NDArray other) {
    return apply(Op.DIVIDE, other, REVERSED | IN_PLACE);
  }

  /** Writes {@code other / this} to this array, and returns it. */
  public NDArray rdivi(Number other) {
    return apply(Op.DIVIDE, other, REVERSED | IN_PLACE);
  }

  /** Returns the bools {@code this > other}. */
  public NDArray gt(NDArray other) {
    return apply(Op.GREATER, other, 0);
  }

  /** Returns the bools {@code this > other}. */
  public NDArray gt(Number other) {
    return apply(Op.GREATER, other, 0);
  }

  /** Returns the bools {@code this >= other}. */
  public NDArray gte(NDArray other) {
    return apply(Op.GREATER_EQUAL, other, 0);
  }

  /** Returns the bools {@code this >= other}. */
  public NDArray gte(Number other) {
    return apply(Op.GREATER_EQUAL, other, 0);
  }

  /** Returns the bools {@code this < other}. */
  public NDArray lt(NDArray other) {
    return apply(Op.LESS, other, 0);
  }

  /** Returns the bools {@code this < other}. */
  public NDArray lt(Number other) {
    return apply(Op.LESS, other, 0);
  }

  /** Returns the bools {@code this <= other}. */
  public NDArray lte(NDArray other) {
    return apply(Op.LESS_EQUAL, other, 0);
  }

  /** Returns the bools {@code this <= other}. */
  public NDArray lte(Number other) {
    return apply(Op.LESS_EQUAL, other, 0);
  }

  /** Returns the bools {@code this == other}. */
  public NDArray eq(NDArray other) {
    return apply(Op.EQUAL, other, 0);
  }

  /** Returns the bools {@code this == other}. */
  public NDArray eq(Number other) {
    return apply(Op.EQUAL, other, 0);
  }

  /** Returns the bools {@code this != other}. */
  public NDArray neq(NDArray other) {
    return apply(Op.NOT_EQUAL, other, 0);
  }

  /** Returns the bools {@code this != other}. */
  public NDArray neq(Number other) {
    return apply(Op.NOT_EQUAL, other, 0);
  }

  /** Returns the bools that tell which elements are NaN. */
  public NDArray isNaN() {
    return Functions.isnan(self());
  }

  /** Returns the bools that tell which elements are infinite. */
  public NDArray isInfinite() {
    return Functions.isinf(self());
  }
}

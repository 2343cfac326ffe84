package org.ndfuse;

/** ND4J's tests of elements, for {@link BooleanIndexing} and {@link NDArray#scan}. */
public final class Conditions {
  private Conditions() {}

  /** Tests for NaN. */
  public static Condition isNan() {
    return Functions::isnan;
  }

  /** Tests for an infinity. */
  public static Condition isInfinite() {
    return Functions::isinf;
  }

  /** Tests for neither NaN nor an infinity. */
  public static Condition isFinite() {
    return Functions::isfinite;
  }

  /** Tests for {@code abs(x - value) <= 1e-5}, as ND4J does. {@link NDArray#eq} is exact. */
  public static Condition equals(Number value) {
    return x -> Functions.abs(x.castTo(DataType.DOUBLE).sub(value)).lte(1e-5);
  }

  /** Tests for {@code x != value}. */
  public static Condition notEquals(Number value) {
    return x -> x.neq(value);
  }

  /** Tests for {@code x > value}. */
  public static Condition greaterThan(Number value) {
    return x -> x.gt(value);
  }

  /** Tests for {@code x >= value}. */
  public static Condition greaterThanOrEqual(Number value) {
    return x -> x.gte(value);
  }

  /** Tests for {@code x < value}. */
  public static Condition lessThan(Number value) {
    return x -> x.lt(value);
  }

  /** Tests for {@code x <= value}. */
  public static Condition lessThanOrEqual(Number value) {
    return x -> x.lte(value);
  }

  /** Tests for {@code abs(x) > value}. */
  public static Condition absGreaterThan(Number value) {
    return x -> Functions.abs(x).gt(value);
  }

  /** Tests for {@code abs(x) < value}. */
  public static Condition absLessThan(Number value) {
    return x -> Functions.abs(x).lt(value);
  }
}

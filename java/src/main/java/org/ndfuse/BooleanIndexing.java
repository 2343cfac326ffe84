package org.ndfuse;

/** ND4J's functions of the elements that pass a {@link Condition}. */
public final class BooleanIndexing {
  private BooleanIndexing() {}

  /** Sets the elements of {@code x} that pass to {@code value}. */
  public static void replaceWhere(NDArray x, Number value, Condition condition) {
    replaceWhere(x, Functions.zeros(new long[0], like(x)).assign(value), condition);
  }

  /** Sets the elements of {@code x} that pass to those of {@code from} at the same places. */
  public static void replaceWhere(NDArray x, NDArray from, Condition condition) {
    x.assign(Functions.where(condition.test(x), from.castTo(x.dataType()), x));
  }

  /** Returns whether every element passes. */
  public static boolean and(NDArray x, Condition condition) {
    return condition.test(x).all();
  }

  /** Returns whether any element passes. */
  public static boolean or(NDArray x, Condition condition) {
    return condition.test(x).any();
  }

  private static CreateOptions like(NDArray x) {
    return new CreateOptions().dtype(x.dataType()).device(x.device());
  }
}

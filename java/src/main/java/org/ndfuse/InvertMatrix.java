package org.ndfuse;

/** ND4J's name for {@link Linalg#inv}. */
public final class InvertMatrix {
  private InvertMatrix() {}

  /** Returns the inverse, which with {@code inPlace} is written to {@code x}. */
  public static NDArray invert(NDArray x, boolean inPlace) {
    return inPlace ? x.assign(Linalg.inv(x)) : Linalg.inv(x);
  }
}

package org.ndfuse;

/**
 * The most used of ND4J's {@code Nd4j.math()}. {@link Functions} has them all, as static methods.
 */
public final class NdMath {
  NdMath() {}

  /** Returns each element to the power {@code exponent}. */
  public NDArray pow(NDArray x, double exponent) {
    return Functions.pow(x, exponent);
  }

  /** Returns {@link Linalg#det}. */
  public NDArray matrixDeterminant(NDArray x) {
    return Linalg.det(x);
  }

  /** Returns {@link Linalg#inv}. */
  public NDArray matrixInverse(NDArray x) {
    return Linalg.inv(x);
  }

  /** Returns {@link Functions#abs}. */
  public NDArray abs(NDArray x) {
    return Functions.abs(x);
  }

  /** Returns {@link Functions#exp}. */
  public NDArray exp(NDArray x) {
    return Functions.exp(x);
  }

  /** Returns {@link Functions#log}. */
  public NDArray log(NDArray x) {
    return Functions.log(x);
  }

  /** Returns {@link Functions#sqrt}. */
  public NDArray sqrt(NDArray x) {
    return Functions.sqrt(x);
  }

  /** Returns {@link Functions#square}. */
  public NDArray square(NDArray x) {
    return Functions.square(x);
  }

  /** Returns {@link Functions#sin}. */
  public NDArray sin(NDArray x) {
    return Functions.sin(x);
  }

  /** Returns {@link Functions#cos}. */
  public NDArray cos(NDArray x) {
    return Functions.cos(x);
  }

  /** Returns {@link Functions#tanh}. */
  public NDArray tanh(NDArray x) {
    return Functions.tanh(x);
  }

  /** Returns {@link Functions#floor}. */
  public NDArray floor(NDArray x) {
    return Functions.floor(x);
  }

  /** Returns {@link Functions#ceil}. */
  public NDArray ceil(NDArray x) {
    return Functions.ceil(x);
  }

  /** Returns {@link Functions#sign}. */
  public NDArray sign(NDArray x) {
    return Functions.sign(x);
  }
}

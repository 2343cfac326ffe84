package org.ndfuse;

/** A complex number. As a {@link Number}, it is its real part. */
public final class Complex extends Number {
  private static final long serialVersionUID = 1L;

  private final double real;
  private final double imag;

  /** Makes {@code real + imag * i}. */
  public Complex(double real, double imag) {
    this.real = real;
    this.imag = imag;
  }

  /** Returns the real part. */
  public double real() {
    return real;
  }

  /** Returns the imaginary part. */
  public double imag() {
    return imag;
  }

  @Override
  public int intValue() {
    return (int) real;
  }

  @Override
  public long longValue() {
    return (long) real;
  }

  @Override
  public float floatValue() {
    return (float) real;
  }

  @Override
  public double doubleValue() {
    return real;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Complex && Double.compare(real, ((Complex) other).real) == 0
        && Double.compare(imag, ((Complex) other).imag) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * Double.hashCode(real) + Double.hashCode(imag);
  }

  @Override
  public String toString() {
    return Functions.toString(this);
  }
}

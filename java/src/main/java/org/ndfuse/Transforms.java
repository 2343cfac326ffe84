package org.ndfuse;

/**
 * ND4J's functions of each element. {@link Functions}, {@link Special} and {@link Nn} have more.
 */
public final class Transforms {
  private Transforms() {}

  private static NDArray placed(NDArray x, NDArray result, boolean dup) {
    return dup ? result : x.overwrite(result);
  }

  /** Returns the softmax along the last axis. */
  public static NDArray softmax(NDArray x) {
    return Nn.softmax(x);
  }

  /** As {@link #softmax(NDArray)}, and in place without {@code dup}. */
  public static NDArray softmax(NDArray x, boolean dup) {
    return placed(x, softmax(x), dup);
  }

  /** Returns the magnitude of each element. */
  public static NDArray abs(NDArray x) {
    return Functions.abs(x);
  }

  /** As {@link #abs(NDArray)}, and in place without {@code dup}. */
  public static NDArray abs(NDArray x, boolean dup) {
    return placed(x, abs(x), dup);
  }

  /** Returns the exponential of each element. */
  public static NDArray exp(NDArray x) {
    return Functions.exp(x);
  }

  /** As {@link #exp(NDArray)}, and in place without {@code dup}. */
  public static NDArray exp(NDArray x, boolean dup) {
    return placed(x, exp(x), dup);
  }

  /** Returns the natural logarithm of each element. */
  public static NDArray log(NDArray x) {
    return Functions.log(x);
  }

  /** As {@link #log(NDArray)}, and in place without {@code dup}. */
  public static NDArray log(NDArray x, boolean dup) {
    return placed(x, log(x), dup);
  }

  /** Returns the square root of each element. */
  public static NDArray sqrt(NDArray x) {
    return Functions.sqrt(x);
  }

  /** As {@link #sqrt(NDArray)}, and in place without {@code dup}. */
  public static NDArray sqrt(NDArray x, boolean dup) {
    return placed(x, sqrt(x), dup);
  }

  /** Returns the sine of each element. */
  public static NDArray sin(NDArray x) {
    return Functions.sin(x);
  }

  /** As {@link #sin(NDArray)}, and in place without {@code dup}. */
  public static NDArray sin(NDArray x, boolean dup) {
    return placed(x, sin(x), dup);
  }

  /** Returns the cosine of each element. */
  public static NDArray cos(NDArray x) {
    return Functions.cos(x);
  }

  /** As {@link #cos(NDArray)}, and in place without {@code dup}. */
  public static NDArray cos(NDArray x, boolean dup) {
    return placed(x, cos(x), dup);
  }

  /** Returns the hyperbolic tangent of each element. */
  public static NDArray tanh(NDArray x) {
    return Functions.tanh(x);
  }

  /** As {@link #tanh(NDArray)}, and in place without {@code dup}. */
  public static NDArray tanh(NDArray x, boolean dup) {
    return placed(x, tanh(x), dup);
  }

  /** Returns the floor of each element. */
  public static NDArray floor(NDArray x) {
    return Functions.floor(x);
  }

  /** As {@link #floor(NDArray)}, and in place without {@code dup}. */
  public static NDArray floor(NDArray x, boolean dup) {
    return placed(x, floor(x), dup);
  }

  /** Returns the ceiling of each element. */
  public static NDArray ceil(NDArray x) {
    return Functions.ceil(x);
  }

  /** As {@link #ceil(NDArray)}, and in place without {@code dup}. */
  public static NDArray ceil(NDArray x, boolean dup) {
    return placed(x, ceil(x), dup);
  }

  /** Returns the tangent of each element. */
  public static NDArray tan(NDArray x) {
    return Functions.tan(x);
  }

  /** Returns the inverse sine of each element. */
  public static NDArray asin(NDArray x) {
    return Functions.asin(x);
  }

  /** Returns the inverse cosine of each element. */
  public static NDArray acos(NDArray x) {
    return Functions.acos(x);
  }

  /** Returns the inverse tangent of each element. */
  public static NDArray atan(NDArray x) {
    return Functions.atan(x);
  }

  /**
   * Returns the nearest whole numbers. As in ND4J, a half goes away from zero. {@link
   * Functions#round} has NumPy's rule.
   */
  public static NDArray round(NDArray x) {
    NDArray whole = Functions.trunc(x);
    return Functions.where(abs(x.sub(whole)).eq(0.5), whole.add(sign(x)), Functions.round(x));
  }

  /** As {@link #round(NDArray)}, and in place without {@code dup}. */
  public static NDArray round(NDArray x, boolean dup) {
    return placed(x, round(x), dup);
  }

  /** Returns the sign of each element. */
  public static NDArray sign(NDArray x) {
    return Functions.sign(x);
  }

  /** As {@link #sign(NDArray)}, and in place without {@code dup}. */
  public static NDArray sign(NDArray x, boolean dup) {
    return placed(x, sign(x), dup);
  }

  /** Returns the logistic function of each element. */
  public static NDArray sigmoid(NDArray x) {
    return Nn.sigmoid(x);
  }

  /** As {@link #sigmoid(NDArray)}, and in place without {@code dup}. */
  public static NDArray sigmoid(NDArray x, boolean dup) {
    return placed(x, sigmoid(x), dup);
  }

  /** Returns the positive part of each element. */
  public static NDArray relu(NDArray x) {
    return Nn.relu(x);
  }

  /** As {@link #relu(NDArray)}, and in place without {@code dup}. */
  public static NDArray relu(NDArray x, boolean dup) {
    return placed(x, relu(x), dup);
  }

  /** Returns each element to the power {@code other}. */
  public static NDArray pow(NDArray x, NDArray other) {
    return Functions.pow(x, other);
  }

  /** As {@link #pow(NDArray, NDArray)}, and in place without {@code dup}. */
  public static NDArray pow(NDArray x, NDArray other, boolean dup) {
    return placed(x, pow(x, other), dup);
  }

  /** Returns each element to the power {@code other}. */
  public static NDArray pow(NDArray x, Number other) {
    return Functions.pow(x, other);
  }

  /** As {@link #pow(NDArray, Number)}, and in place without {@code dup}. */
  public static NDArray pow(NDArray x, Number other, boolean dup) {
    return placed(x, pow(x, other), dup);
  }

  /** Returns the greater of each element and {@code other}. */
  public static NDArray max(NDArray x, NDArray other) {
    return Functions.maximum(x, other);
  }

  /** As {@link #max(NDArray, NDArray)}, and in place without {@code dup}. */
  public static NDArray max(NDArray x, NDArray other, boolean dup) {
    return placed(x, max(x, other), dup);
  }

  /** Returns the greater of each element and {@code other}. */
  public static NDArray max(NDArray x, Number other) {
    return Functions.maximum(x, other);
  }

  /** As {@link #max(NDArray, Number)}, and in place without {@code dup}. */
  public static NDArray max(NDArray x, Number other, boolean dup) {
    return placed(x, max(x, other), dup);
  }

  /** Returns the lesser of each element and {@code other}. */
  public static NDArray min(NDArray x, NDArray other) {
    return Functions.minimum(x, other);
  }

  /** As {@link #min(NDArray, NDArray)}, and in place without {@code dup}. */
  public static NDArray min(NDArray x, NDArray other, boolean dup) {
    return placed(x, min(x, other), dup);
  }

  /** Returns the lesser of each element and {@code other}. */
  public static NDArray min(NDArray x, Number other) {
    return Functions.minimum(x, other);
  }

  /** As {@link #min(NDArray, Number)}, and in place without {@code dup}. */
  public static NDArray min(NDArray x, Number other, boolean dup) {
    return placed(x, min(x, other), dup);
  }

  private static double distance(NDArray a, NDArray b, Metric metric) {
    DistanceOptions options = new DistanceOptions().metric(metric);
    return Functions.pairedDistances(a.reshape(1, -1), b.reshape(1, -1), options).getDouble(0);
  }

  /** Returns the cosine of the angle between two arrays, each taken as one vector. */
  public static double cosineSim(NDArray a, NDArray b) {
    return 1 - distance(a, b, Metric.COSINE);
  }

  /** Returns the Euclidean distance between two arrays, each taken as one vector. */
  public static double euclideanDistance(NDArray a, NDArray b) {
    return distance(a, b, Metric.EUCLIDEAN);
  }

  /** Returns the Manhattan distance between two arrays, each taken as one vector. */
  public static double manhattanDistance(NDArray a, NDArray b) {
    return distance(a, b, Metric.MANHATTAN);
  }
}

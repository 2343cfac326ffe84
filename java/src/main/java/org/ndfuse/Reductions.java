package org.ndfuse;

/** The part of {@link NDArray} that combines its elements along axes. */
abstract class Reductions extends Matrices {
  Reductions(long id) {
    super(id);
  }

  /** Null stands for all axes, as does ND4J's {@code Integer.MAX_VALUE}. */
  private static long[] axes(int[] dimensions) {
    boolean isAll =
        dimensions.length == 0 || dimensions.length == 1 && dimensions[0] == Integer.MAX_VALUE;
    return isAll ? null : longs(dimensions);
  }

  private static VarOptions spread(boolean biasCorrected, int[] dimensions) {
    return new VarOptions().axis(axes(dimensions)).correction(biasCorrected ? 1 : 0);
  }

  private static ArgOptions oneAxis(int[] dimensions) {
    if (dimensions.length > 1) {
      throw new AxisException("a position is along one axis, not " + dimensions.length);
    }
    return axes(dimensions) == null ? new ArgOptions() : new ArgOptions().axis(dimensions[0]);
  }

  /** Returns the sums along these axes, or along all if none is given. */
  public NDArray sum(int... dimensions) {
    return sum(false, dimensions);
  }

  /** As {@link #sum(int...)}. With {@code keepDims}, those axes stay, with length 1. */
  public NDArray sum(boolean keepDims, int... dimensions) {
    return Functions.sum(self(), new SumOptions().axis(axes(dimensions)).keepdims(keepDims));
  }

  /** Returns the products along these axes, or along all if none is given. */
  public NDArray prod(int... dimensions) {
    return prod(false, dimensions);
  }

  /** As {@link #prod(int...)}. With {@code keepDims}, those axes stay, with length 1. */
  public NDArray prod(boolean keepDims, int... dimensions) {
    return Functions.prod(self(), new SumOptions().axis(axes(dimensions)).keepdims(keepDims));
  }

  /** Returns the means along these axes, or along all if none is given. */
  public NDArray mean(int... dimensions) {
    return mean(false, dimensions);
  }

  /** As {@link #mean(int...)}. With {@code keepDims}, those axes stay, with length 1. */
  public NDArray mean(boolean keepDims, int... dimensions) {
    return Functions.mean(self(), new ReduceOptions().axis(axes(dimensions)).keepdims(keepDims));
  }

  /** Returns the greatest elements along these axes, or along all if none is given. */
  public NDArray max(int... dimensions) {
    return max(false, dimensions);
  }

  /** As {@link #max(int...)}. With {@code keepDims}, those axes stay, with length 1. */
  public NDArray max(boolean keepDims, int... dimensions) {
    return Functions.max(self(), new ReduceOptions().axis(axes(dimensions)).keepdims(keepDims));
  }

  /** Returns the least elements along these axes, or along all if none is given. */
  public NDArray min(int... dimensions) {
    return min(false, dimensions);
  }

  /** As {@link #min(int...)}. With {@code keepDims}, those axes stay, with length 1. */
  public NDArray min(boolean keepDims, int... dimensions) {
    return Functions.min(self(), new ReduceOptions().axis(axes(dimensions)).keepdims(keepDims));
  }

  /** Returns the standard deviations along these axes, with the divisor n - 1. */
  public NDArray std(int... dimensions) {
    return std(true, dimensions);
  }

  /** As {@link #std(int...)}. Without {@code biasCorrected}, the divisor is n. */
  public NDArray std(boolean biasCorrected, int... dimensions) {
    return Functions.stddev(self(), spread(biasCorrected, dimensions));
  }

  /** Returns the variances along these axes, with the divisor n - 1. */
  public NDArray var(int... dimensions) {
    return var(true, dimensions);
  }

  /** As {@link #var(int...)}. Without {@code biasCorrected}, the divisor is n. */
  public NDArray var(boolean biasCorrected, int... dimensions) {
    return Functions.var(self(), spread(biasCorrected, dimensions));
  }

  /** Returns the sums of magnitudes along these axes, or along all if none is given. */
  public NDArray norm1(int... dimensions) {
    return Linalg.vectorNorm(self(), new Linalg.VectorNormOptions().axis(axes(dimensions)).ord(1));
  }

  /** Returns the Euclidean lengths along these axes, or along all if none is given. */
  public NDArray norm2(int... dimensions) {
    return Linalg.vectorNorm(self(), new Linalg.VectorNormOptions().axis(axes(dimensions)).ord(2));
  }

  /** Returns {@link #sum(int...)} of all the elements, as a number. */
  public Number sumNumber() {
    return sum().item();
  }

  /** Returns {@link #prod(int...)} of all the elements, as a number. */
  public Number prodNumber() {
    return prod().item();
  }

  /** Returns {@link #mean(int...)} of all the elements, as a number. */
  public Number meanNumber() {
    return mean().item();
  }

  /** Returns {@link #max(int...)} of all the elements, as a number. */
  public Number maxNumber() {
    return max().item();
  }

  /** Returns {@link #min(int...)} of all the elements, as a number. */
  public Number minNumber() {
    return min().item();
  }

  /** Returns {@link #std(int...)} of all the elements, as a number. */
  public Number stdNumber() {
    return std().item();
  }

  /** Returns {@link #var(int...)} of all the elements, as a number. */
  public Number varNumber() {
    return var().item();
  }

  /** Returns {@link #norm1(int...)} of all the elements, as a number. */
  public Number norm1Number() {
    return norm1().item();
  }

  /** Returns {@link #norm2(int...)} of all the elements, as a number. */
  public Number norm2Number() {
    return norm2().item();
  }

  /** Returns the greatest magnitudes along these axes, or along all if none is given. */
  public NDArray amax(int... dimensions) {
    return Functions.abs(self()).max(dimensions);
  }

  /** Returns {@link #amax(int...)} of all the elements, as a number. */
  public Number amaxNumber() {
    return amax().item();
  }

  /** Returns the least magnitudes along these axes, or along all if none is given. */
  public NDArray amin(int... dimensions) {
    return Functions.abs(self()).min(dimensions);
  }

  /** Returns {@link #amin(int...)} of all the elements, as a number. */
  public Number aminNumber() {
    return amin().item();
  }

  /** Returns the mean magnitudes along these axes, or along all if none is given. */
  public NDArray amean(int... dimensions) {
    return Functions.abs(self()).mean(dimensions);
  }

  /** Returns {@link #amean(int...)} of all the elements, as a number. */
  public Number ameanNumber() {
    return amean().item();
  }

  /** Returns whether any element is not zero. */
  public boolean any() {
    return Functions.any(self()).getInt() != 0;
  }

  /** Returns whether no element is zero. */
  public boolean all() {
    return Functions.all(self()).getInt() != 0;
  }

  /** Returns whether all the elements are zero. */
  public boolean none() {
    return !any();
  }

  /** Returns {@link Transforms#manhattanDistance} from {@code other}. */
  public double distance1(NDArray other) {
    return Transforms.manhattanDistance(self(), other);
  }

  /** Returns {@link Transforms#euclideanDistance} from {@code other}. */
  public double distance2(NDArray other) {
    return Transforms.euclideanDistance(self(), other);
  }

  /** Returns the square of {@link #distance2}. */
  public double squaredDistance(NDArray other) {
    double distance = distance2(other);
    return distance * distance;
  }

  /** Returns the position of the greatest element along one axis, or with none, in C order. */
  public NDArray argMax(int... dimension) {
    return Functions.argmax(self(), oneAxis(dimension));
  }

  /** Returns the position of the least element along one axis, or with none, in C order. */
  public NDArray argMin(int... dimension) {
    return Functions.argmin(self(), oneAxis(dimension));
  }

  /** Returns the running sums along an axis. */
  public NDArray cumsum(int dimension) {
    return Functions.cumulativeSum(self(), new CumulativeOptions().axis(dimension));
  }

  /** Returns how many elements pass the condition. */
  public Number scan(Condition condition) {
    return condition.test(self()).sumNumber();
  }

  /** Returns the medians along these axes, or along all if none is given. */
  public NDArray median(int... dimensions) {
    return Functions.median(self(), new ReduceOptions().axis(axes(dimensions)));
  }

  /** Returns the median of all elements. */
  public Number medianNumber() {
    return median().item();
  }

  /**
   * Returns a percentile, from 0 to 100, along these axes or along all. As in ND4J, that of n
   * elements lies at place {@code percent / 100 * (n + 1)}, counted from 1. {@link
   * Functions#quantile} has NumPy's rule.
   */
  public NDArray percentile(Number percent, int... dimensions) {
    double share = percent.doubleValue() / 100;
    if (!(share >= 0 && share <= 1)) {
      throw new ArgumentException("a percentile is from 0 to 100, not " + percent);
    }
    long[] axes = axes(dimensions);
    long count = axes == null ? length() : 1;
    for (int i = 0; axes != null && i < axes.length; i++) {
      count *= size(dimensions[i]);
    }
    double fraction = (share * (count + 1) - 1) / Math.max(count - 1, 1);
    return Functions.quantile(
        self(), Math.max(0, Math.min(fraction, 1)), new QuantileOptions().axis(axes));
  }

  /** Returns the {@link #percentile} of all elements. */
  public Number percentileNumber(Number percent) {
    return percentile(percent).item();
  }
}

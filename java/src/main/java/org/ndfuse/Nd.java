package org.ndfuse;

import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Makes and joins arrays, as ND4J's {@code Nd4j} does, and opens scopes. It also has all of {@link
 * Functions}.
 */
public final class Nd extends Factories {
  private Nd() {}

  /**
   * Sets the type of the arrays that {@link Factories} makes when it is given none. ND4J has two
   * defaults; here both must be the same type of floats.
   */
  public static void setDefaultDataTypes(DataType type, DataType floatingType) {
    if (!floatingType.isFPType() || type != floatingType) {
      throw new DTypeException(
          "the default must be one type of floats, not " + type + " and " + floatingType);
    }
    defaultType = floatingType;
  }

  /** Returns the type of the arrays that {@link Factories} makes when it is given none. */
  public static DataType defaultFloatingPointType() {
    return defaultType;
  }

  /** Returns the root context, whose settings and limits apply to the whole process. */
  public static Environment getEnvironment() {
    return env();
  }

  /** Returns the generator behind {@link #rand} and {@link #randn}. */
  public static SeededRandom getRandom() {
    return RANDOM;
  }

  /** Opens a scope that closes, as it ends, the arrays that this thread has made in it. */
  public static Scope scope() {
    return Scope.ofArrays(true);
  }

  /** Opens a scope in which this thread works in {@code context}, under its limits and settings. */
  public static Scope enter(Context context) {
    return Scope.ofEngine(Scope.CONTEXT, context, "");
  }

  /** Opens a scope in which ops on wrapped buffers fuse. Do not write the buffers meanwhile. */
  public static Scope deferred() {
    return Scope.ofEngine(Scope.DEFERRED, null, "");
  }

  /** Opens a scope that the profiler shows under {@code name}. */
  public static Scope profileScope(String name) {
    return Scope.ofEngine(Scope.PROFILE, null, name);
  }

  /** Returns the gradient of a function that gives one real number. */
  public static UnaryOperator<NDArray> grad(UnaryOperator<NDArray> function) {
    return x -> grad(arrays -> function.apply(arrays.get(0)), List.of(x)).get(0);
  }

  /** Returns a copy of the arrays, joined along an axis that they have. */
  public static NDArray concat(int dimension, NDArray... arrays) {
    return concat(Arrays.asList(arrays), new ConcatOptions().axis(dimension));
  }

  /** Returns a copy of the arrays, joined along a new axis. */
  public static NDArray stack(int dimension, NDArray... arrays) {
    return stack(Arrays.asList(arrays), new FirstAxis().axis(dimension));
  }

  /** Joins matrices side by side, or vectors end to end. */
  public static NDArray hstack(NDArray... arrays) {
    return concat(arrays.length > 0 && arrays[0].rank() == 1 ? 0 : 1, arrays);
  }

  /** Joins matrices one above the other. A vector counts as a row. */
  public static NDArray vstack(NDArray... arrays) {
    NDArray[] rows = arrays.clone();
    Arrays.setAll(rows, i -> rows[i].rank() == 1 ? expandDims(rows[i], 0) : rows[i]);
    return concat(0, rows);
  }

  /** Sorts all the elements of {@code x} in place, in C order, and returns it. */
  public static NDArray sort(NDArray x, boolean ascending) {
    return x.assign(
        sort(x.reshape(-1), new SortOptions().descending(!ascending)).reshape(x.shape()));
  }

  /** Sorts {@code x} in place along an axis, and returns it. */
  public static NDArray sort(NDArray x, int dimension, boolean ascending) {
    return x.assign(sort(x, new SortOptions().axis(dimension).descending(!ascending)));
  }

  /** Returns a copy of these rows of a matrix if {@code dimension} is 1, or columns if it is 0. */
  public static NDArray pullRows(NDArray x, int dimension, int... indices) {
    if (dimension != 0 && dimension != 1) {
      throw new AxisException("pullRows: the dimension must be 0 or 1, not " + dimension);
    }
    return dimension == 1 ? x.getRows(indices) : x.getColumns(indices);
  }

  /** Returns the matrix with this vector on its diagonal, or a copy of this matrix's diagonal. */
  public static NDArray diag(NDArray x) {
    if (!x.isVector() && x.length() != 1) {
      return Linalg.diagonal(x).dup();
    }
    NDArray matrix = zeros(x.dataType(), x.length(), x.length()).toDevice(x.device());
    Linalg.diagonal(matrix).assign(x.ravel());
    return matrix;
  }

  /** Returns the sums of products over the axes {@code axes[0]} of a and {@code axes[1]} of b. */
  public static NDArray tensorMmul(NDArray a, NDArray b, int[][] axes) {
    if (axes.length != 2) {
      throw new AxisException("tensorMmul: give two lists of axes, not " + axes.length);
    }
    return tensordot(a, b, Shaped.longs(axes[0]), Shaped.longs(axes[1]));
  }

  /** Returns {@code x.argMax(dimension)}. */
  public static NDArray argMax(NDArray x, int... dimension) {
    return x.argMax(dimension);
  }

  /** Returns {@code x.argMin(dimension)}. */
  public static NDArray argMin(NDArray x, int... dimension) {
    return x.argMin(dimension);
  }

  /** Returns {@code x.mean(dimension)}. */
  public static NDArray mean(NDArray x, int dimension) {
    return x.mean(dimension);
  }

  /** Returns the matrix product of {@code a} and {@code b}, either of which may be transposed. */
  public static NDArray gemm(NDArray a, NDArray b, boolean transposeA, boolean transposeB) {
    return (transposeA ? a.transpose() : a).mmul(transposeB ? b.transpose() : b);
  }

  /** Writes {@code alpha} times that product plus {@code beta * c} to {@code c}, and returns it. */
  public static NDArray gemm(NDArray a, NDArray b, NDArray c, boolean transposeA,
      boolean transposeB, double alpha, double beta) {
    Blas.GemmOptions options = new Blas.GemmOptions().alpha(alpha).beta(beta);
    Blas.gemm(transposeA ? a.transpose() : a, transposeB ? b.transpose() : b, c, options);
    return c;
  }

  /** Reads a file of ND4J's {@code saveBinary}. */
  public static NDArray readBinary(File file) {
    return load(file.getPath(), new LoadOptions().format(FileFormat.ND4J));
  }

  /** Writes a file that ND4J's {@code readBinary} reads. */
  public static void saveBinary(NDArray x, File file) {
    save(file.getPath(), x, new SaveOptions().format(FileFormat.ND4J));
  }

  /** Reads a .npy file. */
  public static NDArray createFromNpyFile(File file) {
    return load(file.getPath(), new LoadOptions().format(FileFormat.NPY));
  }

  /** Writes a .npy file. */
  public static void writeAsNumpy(NDArray x, File file) {
    save(file.getPath(), x, new SaveOptions().format(FileFormat.NPY));
  }

  /** Returns ND4J's namespace of maths functions. */
  public static NdMath math() {
    return new NdMath();
  }

  /** Returns what waits for queued work. */
  public static Executioner getExecutioner() {
    return new Executioner();
  }

  /** Returns what frees memory. */
  public static MemoryManager getMemoryManager() {
    return new MemoryManager();
  }

  /** Returns what opens a {@link Scope} in place of each of ND4J's workspaces. */
  public static WorkspaceManager getWorkspaceManager() {
    return new WorkspaceManager();
  }

  /** The part of ND4J's executioner that has a meaning here. */
  public static final class Executioner {
    private Executioner() {}

    /** Waits for the work that is queued on the default device. Pending arrays stay pending. */
    public void commit() {
      if (!currentContext().isCpu()) {
        Cuda.synchronize();
      }
    }
  }

  /** The part of ND4J's memory manager that has a meaning here. */
  public static final class MemoryManager {
    private MemoryManager() {}

    /** Frees all the arrays that are garbage, before it returns. */
    public void invokeGc() {
      Collector.collect();
    }

    /** Gives the system the freed memory that is kept for reuse. */
    public void purgeCaches() {
      env().trim();
    }
  }

  /** The part of ND4J's workspace manager that has a meaning here. */
  public static final class WorkspaceManager {
    private WorkspaceManager() {}

    /** Returns {@link Nd#scope}. Scopes have no names. */
    public Scope getAndActivateWorkspace(String name) {
      return scope();
    }

    /** Opens a scope whose arrays no outer scope closes. */
    public Scope scopeOutOfWorkspaces() {
      return Scope.ofArrays(false);
    }
  }
}

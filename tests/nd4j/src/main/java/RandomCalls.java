import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.BooleanIndexing;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.inverse.InvertMatrix;
import org.nd4j.linalg.ops.transforms.Transforms;

/**
 * Usage: RandomCalls PROGRAMS FILE. Runs random programs of the calls that ND4J's users make most,
 * and prints what they give. The same source, ported, must print the same with ndfuse.
 */
public final class RandomCalls {
  private final Random random;
  private final int rows;
  private final int columns;

  /** Matrices of one shape. Some are views, and writes to those reach others. */
  private final List<INDArray> pool = new ArrayList<>();

  /** Calls that give a matrix for the pool, and calls whose results are only shown. */
  private final Map<String, Supplier<INDArray>> makers = new LinkedHashMap<>();

  private final Map<String, Supplier<Object>> probes = new LinkedHashMap<>();

  /** Every third program has arrays so large that ndfuse leaves their ops pending. */
  private RandomCalls(int seed) {
    random = new Random(seed);
    rows = (seed % 3 == 0 ? 70 : 3) + random.nextInt(4);
    columns = (seed % 3 == 0 ? 80 : 3) + random.nextInt(4);
    pool.add(Nd4j.create(values(rows * columns), new long[] {rows, columns}));
    addMakers();
    addWrites();
    addViews();
    addReductions();
    addFactories();
    addDescriptions();
  }

  private double[] values(int count) {
    return random.doubles(count, 0.5, 2).toArray();
  }

  private INDArray any() {
    return pool.get(pool.size() - 1 - random.nextInt(Math.min(pool.size(), 5)));
  }

  private INDArray vector(int length) {
    return Nd4j.createFromArray(values(length));
  }

  private INDArray cube() {
    return Nd4j.create(values(24), new int[] {2, 3, 4});
  }

  private INDArray integers() {
    return Nd4j.createFromArray(random.ints(6, 1, 50).map(i -> i % 2 == 0 ? i : -i).toArray());
  }

  private double number() {
    return (2 + random.nextInt(7)) / 4.0;
  }

  private int row() {
    return random.nextInt(rows);
  }

  private int column() {
    return random.nextInt(columns);
  }

  private int axis() {
    return random.nextInt(2);
  }

  private char order() {
    return random.nextBoolean() ? 'c' : 'f';
  }

  private INDArray positive() {
    return Transforms.tanh(any()).add(2);
  }

  private void addMakers() {
    makers.put("add", () -> any().add(any()));
    makers.put("add number", () -> any().add(number()));
    makers.put("sub", () -> any().sub(any()));
    makers.put("rsub", () -> any().rsub(number()));
    makers.put("mul", () -> any().mul(positive()));
    makers.put("mul broadcast", () -> any().mul(vector(columns).reshape(1, columns)));
    makers.put("div", () -> any().div(positive()));
    makers.put("neg", () -> any().neg());
    makers.put("dup", () -> any().dup());
    makers.put("dup f", () -> any().dup('f'));
    makers.put("log", () -> Transforms.log(positive()));
    makers.put("pow", () -> Transforms.pow(positive(), number()));
    makers.put("math", () -> Nd4j.math().sqrt(positive()).dup());
    makers.put("subRowVector", () -> any().subRowVector(vector(columns)));
    makers.put("detach", () -> any().detach());
    makers.put("whole view", () -> any().get(all(), all()));
    makers.put("view of a larger",
        () -> Nd4j.concat(1, any(), any()).get(all(), interval(1, columns + 1)));
    makers.put("transposed", () -> any().transpose().dup().transpose());
  }

  /** What ND4J writes is not defined if the operand overlaps the destination. */
  private void addWrites() {
    makers.put("addi", () -> any().addi(any().mul(number())));
    makers.put("subi", () -> any().subi(number()));
    makers.put("muli", () -> any().muli(positive()));
    makers.put("divi", () -> any().divi(positive()));
    makers.put("rsubi", () -> any().rsubi(number()));
    makers.put("tanh in place", () -> Transforms.tanh(any(), false));
    makers.put("assign", () -> any().assign(any().dup()));
    makers.put("putScalar", () -> any().putScalar(row(), column(), number()));
    makers.put("putScalar linear", () -> any().dup(order()).putScalar(row() * column(), number()));
    makers.put("putScalar list", () -> any().putScalar(new int[] {row(), column()}, number()));
    makers.put("put", () -> any().put(row(), column(), number()));
    probes.put("put part",
        () -> any().put(new INDArrayIndex[] {all(), point(column())}, vector(rows)) != null);
    probes.put("putRow", () -> any().putRow(row(), vector(columns)) != null);
    makers.put("muliColumnVector", () -> any().muliColumnVector(vector(rows).reshape(rows, 1)));
    probes.put("write to a row", () -> any().getRow(row()).addi(number()));
    probes.put("write to a part", () -> any().get(interval(1, rows), all()).assign(number()));
  }

  private void addViews() {
    probes.put("get", () -> any().get(point(row()), interval(1, columns)));
    probes.put("get strided", () -> any().get(interval(0, 2, rows), interval(0, 1, true)));
    probes.put("getRow", () -> any().getRow(row()));
    probes.put("getRow kept", () -> any().getRow(row(), true));
    probes.put("getRow of a row", () -> vector(4).reshape(1, 4).getRow(0));
    probes.put("getColumn", () -> any().getColumn(column()));
    probes.put("getColumn of a column", () -> vector(4).reshape(4, 1).getColumn(0));
    // On a view that starts at an offset, ND4J's getScalar disagrees with its own getDouble.
    probes.put("getScalar", () -> any().dup().getScalar(row(), column()));
    probes.put("slice", () -> cube().slice(axis()));
    probes.put("slice of an axis", () -> cube().slice(axis(), 1 + axis()));
    probes.put("reshape", () -> any().reshape(columns, rows));
    probes.put("reshape f", () -> any().reshape('f', columns, rows));
    probes.put("transpose", () -> cube().transpose());
    probes.put("permute", () -> cube().permute(2, 0, 1));
    probes.put("tensorAlongDimension",
        () -> cube().tensorAlongDimension(random.nextInt(6), random.nextInt(3)));
    probes.put("tensorAlongDimension 2", () -> cube().tensorAlongDimension(axis(), axis(), 2));
    probes.put("expandDims", () -> Nd4j.expandDims(any(), axis()));
    probes.put("concat", () -> Nd4j.concat(axis(), any(), any()));
    probes.put("hstack", () -> Nd4j.hstack(any(), any()));
    probes.put("hstack of vectors", () -> Nd4j.hstack(vector(2), vector(3)));
    probes.put("vstack", () -> Nd4j.vstack(any(), any()));
    probes.put("vstack of vectors", () -> Nd4j.vstack(vector(3), vector(3)));
  }

  private void addReductions() {
    probes.put("sum", () -> any().sum(axis()));
    probes.put("sum of all", () -> any().sum());
    probes.put("sum kept", () -> cube().sum(true, 0, 2));
    probes.put("mean", () -> any().mean(axis()));
    probes.put("static mean", () -> Nd4j.mean(any(), axis()));
    probes.put("std", () -> cube().std(axis()));
    probes.put("sumNumber", () -> any().sumNumber().doubleValue());
    probes.put("maxNumber", () -> any().maxNumber().doubleValue());
    probes.put("meanNumber", () -> any().meanNumber().doubleValue());
    probes.put("argMax", () -> cube().argMax(axis()));
    probes.put("static argMax", () -> Nd4j.argMax(cube()));
    probes.put("mmul", () -> any().mmul(any().transpose()));
    probes.put("mmul vector", () -> any().mmul(vector(columns)));
    probes.put("gemm", () -> Nd4j.gemm(any(), any(), true, false));
    probes.put("gt", () -> cube().gt(number()));
    probes.put("lt", () -> cube().lt(cube()));
    probes.put("castTo", () -> cube().mul(9).castTo(axis() == 0 ? DataType.INT : DataType.FLOAT));
    probes.put("floats", () -> cube().castTo(DataType.FLOAT).mul(2.0).add(1));
    probes.put("integers", () -> integers().mul(3).sub(integers()).div(integers()));
    probes.put("integers in place", () -> integers().addi(2.0).divi(3));
  }

  private void addFactories() {
    probes.put("create", () -> Nd4j.create(rows, 2));
    probes.put("create floats", () -> Nd4j.create(new float[][] {{1, 2}, {3, 4}}));
    probes.put("create f", () -> Nd4j.create(values(6), new long[] {2, 3}, 'f'));
    probes.put("zeros", () -> Nd4j.zeros(DataType.INT, 2, columns));
    probes.put("ones", () -> Nd4j.ones(rows));
    probes.put("createUninitialized", () -> Nd4j.createUninitialized(2, 3).assign(4));
    probes.put("valueArrayOf", () -> Nd4j.valueArrayOf(new long[] {2, 3}, number()));
    probes.put("arange", () -> Nd4j.arange(2, 2 + rows).castTo(DataType.DOUBLE));
    probes.put("linspace", () -> Nd4j.linspace(1, 9, 5));
    probes.put("scalar", () -> axis() == 0 ? Nd4j.scalar(number()) : Nd4j.scalar(row()));
    probes.put("rand", () -> Nd4j.rand(rows, 2).lt(1));
    probes.put("randn", () -> Nd4j.randn(new long[] {2, rows}).gt(-9));
    probes.put("getRandom", () -> {
      Nd4j.getRandom().setSeed(rows);
      INDArray first = Nd4j.rand(2, 2);
      Nd4j.getRandom().setSeed(rows);
      return first.equals(Nd4j.rand(2, 2));
    });
    probes.put("managers", () -> {
      try (MemoryWorkspace outside = Nd4j.getWorkspaceManager().scopeOutOfWorkspaces()) {
        INDArray sum = any().add(1);
        Nd4j.getExecutioner().commit();
        if (random.nextInt(20) == 0) {
          Nd4j.getMemoryManager().invokeGc();
        }
        return sum;
      }
    });
  }

  /** Elements that are on, beside and far from the bound of each condition. */
  private INDArray edges() {
    return Nd4j.createFromArray(1, 1.000001, -1, 0.5, -3, 2, Double.NaN, Double.NEGATIVE_INFINITY);
  }

  private Condition condition() {
    Condition[] all = {Conditions.isNan(), Conditions.isInfinite(), Conditions.equals(1),
        Conditions.notEquals(1), Conditions.greaterThan(1), Conditions.greaterThanOrEqual(1),
        Conditions.lessThan(1), Conditions.lessThanOrEqual(1), Conditions.absGreaterThan(1),
        Conditions.absLessThan(1)};
    return all[random.nextInt(all.length)];
  }

  private void addConditions() {
    probes.put("isNaN", () -> shown(edges().isNaN()) + shown(edges().isInfinite()));
    probes.put("scan", () -> edges().scan(condition()).intValue());
    // ND4J's replaceWhere writes -1 for this one, and over NaN too.
    probes.put("isFinite", () -> edges().scan(Conditions.isFinite()).intValue());
    probes.put("and", () -> BooleanIndexing.and(any(), Conditions.absGreaterThan(0.6)));
    probes.put("or", () -> BooleanIndexing.or(any(), Conditions.greaterThan(1.9)));
    probes.put("replaceWhere", () -> {
      INDArray x = edges();
      BooleanIndexing.replaceWhere(x, 7, condition());
      BooleanIndexing.replaceWhere(x, vector(8), condition());
      return x;
    });
  }

  private void addStatistics() {
    probes.put("median", () -> shown(any().dup().median(0)) + " " + any().dup().medianNumber());
    probes.put("percentile", () -> any().dup().percentile(5 + random.nextInt(90), 1));
    probes.put("percentileNumber", () -> vector(9).percentileNumber(random.nextInt(101)));
    probes.put("sort", () -> Nd4j.sort(any().dup('c'), random.nextBoolean()));
    probes.put(
        "sort along", () -> Nd4j.sort(any().dup('c'), random.nextInt(2), random.nextBoolean()));
    probes.put("pullRows", () -> Nd4j.pullRows(any().dup('c'), random.nextInt(2), 2, 0));
    probes.put("distances",
        ()
            -> List.of(Transforms.cosineSim(vector(5), vector(5)),
                Transforms.euclideanDistance(vector(5), vector(5)),
                Transforms.manhattanDistance(vector(5), vector(5))));
    probes.put("invert",
        () -> InvertMatrix.invert(vector(9).reshape(3, 3).add(Nd4j.eye(3).mul(7)), false));
  }

  private void addMatrices() {
    probes.put("diag of a vector", () -> Nd4j.diag(vector(3)));
    probes.put("diag of a row", () -> Nd4j.diag(vector(3).reshape(1, 3)));
    probes.put("diag of a matrix", () -> Nd4j.diag(vector(9).reshape(3, 3)));
    probes.put("putSlice", () -> cube().putSlice(axis(), vector(12).reshape(3, 4)));
    probes.put("tensorMmul", () -> Nd4j.tensorMmul(cube(), cube(), new int[][] {{0, 2}, {0, 2}}));
    probes.put("determinant", () -> Nd4j.math().matrixDeterminant(vector(9).reshape(3, 3)));
    probes.put("inverse", () -> Nd4j.math().matrixInverse(Nd4j.diag(vector(2)).add(0.1)));
    probes.put("vector times vector", () -> vector(3).mmul(vector(3)));
    probes.put("vector times column", () -> vector(3).mmul(vector(3).reshape(3, 1)));
    probes.put("row times vector", () -> vector(3).reshape(1, 3).mmul(vector(3)));
    probes.put("magnitudes",
        ()
            -> shown(cube().sub(1.5).amax(1, 2)) + shown(cube().sub(1.5).amin(0)) + " "
            + cube().sub(1.5).ameanNumber());
    probes.put("truths",
        () -> List.of(vector(3).gt(1.5).any(), vector(3).gt(0.8).all(), vector(3).gt(1.5).none()));
    probes.put("distance methods",
        ()
            -> List.of(vector(4).distance1(vector(4)), vector(4).distance2(vector(4)),
                vector(4).squaredDistance(vector(4))));
    probes.put("round",
        () -> Transforms.round(Nd4j.createFromArray(0.5, 1.5, 2.5, -0.5, -2.5, 0.49, 1.7)));
    probes.put("angles",
        ()
            -> Transforms.tan(Transforms.asin(vector(3).div(2)))
                .add(Transforms.atan(Transforms.acos(vector(3).div(2)))));
    probes.put("equals", () -> {
      INDArray x = vector(3).mul(axis() == 0 ? 1e6 : 1e-3);
      return List.of(x.equals(x.add(1e-6)), x.equals(x.add(0.01)), x.equals(x.add(99)));
    });
    probes.put("write to getScalar", () -> {
      INDArray x = vector(6).reshape(2, 3);
      x.getScalar(0, 1).addi(1);
      return x;
    });
    probes.put("write to getScalar 1", () -> {
      INDArray x = vector(6);
      x.getScalar(1).addi(1);
      return x;
    });
    probes.put("write to getScalar 3", () -> {
      INDArray x = cube();
      x.getScalar(1, 1, 1).addi(1);
      return x;
    });
  }

  private void addDescriptions() {
    probes.put("getDouble", () -> any().getDouble(row(), column()));
    probes.put("getDouble linear", () -> any().dup(order()).getDouble(row() * column()));
    probes.put("getDouble of a cube", () -> cube().getDouble(1, 2, 3));
    probes.put("getInt", () -> integers().getInt(random.nextInt(6)));
    probes.put("sizes",
        () -> List.of(any().length(), any().size(-1), any().rank(), any().rows(), any().columns()));
    probes.put("ordering",
        ()
            -> "" + any().dup('f').ordering() + any().dup().ordering()
            + cube().transpose().ordering());
    probes.put("toDoubleVector", () -> Arrays.toString(any().getColumn(column()).toDoubleVector()));
    probes.put("toIntVector", () -> Arrays.toString(integers().toIntVector()));
    probes.put("data", () -> Arrays.toString(cube().dup('f').data().asDouble()));
    probes.put("toString", () -> Nd4j.scalar(7).toString());
  }

  /** A large array is shown by a sample of its elements, and their sum. */
  private static String shown(Object value) {
    if (!(value instanceof INDArray)) {
      return String.valueOf(value);
    }
    INDArray x = (INDArray) value;
    double[] all = x.castTo(DataType.DOUBLE).dup('c').data().asDouble();
    double[] sample = new double[Math.min(all.length, 40)];
    Arrays.setAll(sample, i -> all[i * all.length / sample.length]);
    return x.dataType() + " " + Arrays.toString(x.shape()) + " " + Arrays.toString(sample) + " "
        + Arrays.stream(all).map(Math::abs).sum();
  }

  private <T> String pick(Map<String, T> calls) {
    return new ArrayList<>(calls.keySet()).get(random.nextInt(calls.size()));
  }

  private void run(int seed) {
    for (int step = 0; step < 60; step++) {
      if (random.nextInt(3) == 0) {
        String name = pick(probes);
        System.out.println(seed + "\t" + name + "\t" + shown(probes.get(name).get()));
      } else {
        String name = pick(makers);
        pool.add(makers.get(name).get());
        System.out.println(seed + "\t" + name + "\t");
      }
    }
    // These write to no array of the pool, so each can run once, on what the program has left.
    probes.clear();
    addConditions();
    addStatistics();
    addMatrices();
    probes.forEach(
        (name, call) -> System.out.println(seed + "\t" + name + "\t" + shown(call.get())));
    for (INDArray x : pool) {
      System.out.println(seed + "\tat the end\t" + shown(x));
    }
  }

  public static void main(String[] arguments) throws IOException {
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    for (int seed = 0; seed < Integer.parseInt(arguments[0]); seed++) {
      new RandomCalls(seed).run(seed);
    }
    File file = new File(arguments[1]);
    if (!file.exists()) {
      Nd4j.saveBinary(new RandomCalls(0).cube(), file);
    }
    System.out.println("0\treadBinary\t" + shown(Nd4j.readBinary(file)));
  }
}

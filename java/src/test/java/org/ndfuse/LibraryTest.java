package org.ndfuse;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One use of each part of the generated layer, and of each kind of value that it passes. */
class LibraryTest {
  private static NDArray vector(double... values) {
    return Nd.createFromArray(values);
  }

  private static void assertValues(NDArray actual, double... expected) {
    assertArrayEquals(expected, actual.toDoubleVector(), 1e-9);
  }

  @Test
  void sortsScansAndStatistics() {
    NDArray x = vector(3, 1, 2);
    assertValues(Nd.sort(x, new SortOptions().descending(true)), 3, 2, 1);
    assertValues(Nd.topK(x, 2).indices(), 0, 2);
    assertValues(Nd.cumulativeSum(x), 3, 4, 6);
    assertValues(Nd.quantile(x, 0.75, new QuantileOptions().method(QuantileMethod.LOWER)), 2);
    assertValues(
        Nd.pad(x, List.of(new long[] {1, 0}), new PadOptions().constantValues(7)), 7, 3, 1, 2);
    assertValues(Nd.clip(x, null, 2), 2, 1, 2);
    assertValues(Nd.where(x.gt(1), x, 0), 3, 0, 2);
    assertValues(Nd.real(Fft.rfft(x)), 6, 1.5);
    assertValues(Nd.split(x, new long[] {1}).get(1), 1, 2);
    assertThrows(ArgumentException.class, () -> Nd.pad(x, List.of(new long[] {1})));
  }

  @Test
  void recurrencesAndEigenvalues() {
    ScanFunction add =
        (carry, x) -> new ScanResult().carry(List.of(carry.get(0).add(x.get(0)))).ys(carry);
    ScanResult totals = Nd.scan(add, List.of(Nd.scalar(0.0)), List.of(vector(1, 2, 3)));
    assertValues(totals.ys().get(0), 0, 1, 3);
    SparseArray a = Sparse.diagsArray(List.of(Nd.arange(1, 31)));
    assertValues(Sparse.eigsh(a, new Sparse.EigsOptions().k(2).sigma(9.4)).eigenvalues(), 9, 10);
  }

  @Test
  void blasAndDenseSolvers() {
    NDArray a = Nd.create(new double[][] {{2, 1}, {4, 3}});
    NDArray x = vector(1, 1);
    Blas.trmv(a, x, new Blas.TrmvOptions().uplo(Blas.Uplo.LOWER).diag(Blas.Diag.UNIT));
    assertValues(x, 1, 5);
    assertValues(new Linalg.LU(a).solve(vector(3, 7)), 1, 1);
    assertValues(Linalg.matrixNorm(a, new Linalg.MatrixNormOptions().ord(1)), 6);
    assertValues(Linalg.matrixNorm(a, new Linalg.MatrixNormOptions().ord(Linalg.MatrixNorm.FRO)),
        Math.sqrt(30));
    NDArray large = Nd.rand(900, 900).add(Nd.eye(900).mul(30));
    assertEquals(Nd.ones(900), Linalg.solve(large, large.sum(1)));
  }

  @Test
  void sparseSolversRefactor() {
    SparseArray a = Sparse.csrArray(Nd.create(new double[][] {{4, 1}, {1, 3}}));
    Sparse.Factorization factors = Sparse.factorize(a);
    assertEquals(Sparse.Method.CHOLMOD, factors.method());
    factors.refactor(SparseArray.multiply(a, 2));
    assertValues(factors.solve(vector(10, 8)), 1, 1);
    Sparse.IterativeOptions tight = new Sparse.IterativeOptions().rtol(1e-12).M(Sparse.jacobi(a));
    assertValues(Sparse.cg(a, vector(5, 4), tight).solution(), 1, 1);
    assertValues(Sparse.cg(v -> v.mul(2), vector(5, 4)).solution(), 2.5, 2);
  }

  @Test
  void gradientsOfLambdas() {
    assertValues(Nd.grad(x -> x.mul(x).muli(x).sum()).apply(vector(1, 2)), 3, 12);
    NDArray large = Nd.ones(20_000).mul(2);
    assertValues(Nd.grad(x -> x.mul(x).muli(x).addi(x).sum()).apply(large).mean(), 13);
    VjpResult both = Nd.vjp(xs -> List.of(xs.get(0).mul(xs.get(1))), List.of(vector(2), vector(5)));
    assertValues(both.pullback().apply(List.of(vector(1))).get(0), 5);
    ArraysFunction odd = Nd.customVjp(xs
        -> xs,
        xs
        -> new CustomForward().values(xs).residuals(List.of()),
        (residuals, cotangents) -> List.of(cotangents.get(0).mul(7)));
    assertValues(Nd.grad(x -> odd.apply(List.of(x)).get(0).sum()).apply(vector(1)), 7);
    RuntimeException own = new UnsupportedOperationException();
    assertSame(
        own, assertThrows(RuntimeException.class, () -> Nd.grad(x -> { throw own; }).apply(large)));
  }

  @Test
  void networksTrain() {
    NDArray x = new Rng.Generator(1).normal(0, 1, new Rng.DrawOptions().size(64, 2));
    NDArray y = x.mmul(vector(3, -2)).reshape(64, 1);
    List<NDArray> weights = List.of(Nd.zeros(1, 2));
    Nn.Optimizer optimizer = Nn.sgd(new Nn.SgdOptions().lr(0.3));
    for (int step = 0; step < 100; step++) {
      weights =
          optimizer.update(weights, Nd.grad(w -> Nn.mseLoss(Nn.linear(x, w.get(0)), y), weights));
    }
    assertValues(weights.get(0), 3, -2);
    assertEquals(100, optimizer.steps());
  }

  @Test
  void files(@TempDir Path folder) throws Exception {
    Archive archive = new Archive();
    archive.add("größe", vector(1, 2));
    archive.setMetadata(Map.of("by", "test"));
    String path = folder.resolve("x.safetensors").toString();
    List<Double> progress = new ArrayList<>();
    Nd.save(path, archive, new SaveOptions().progress(progress::add));
    assertEquals(1.0, progress.get(progress.size() - 1));
    Archive back = (Archive) Nd.loadAny(path);
    assertValues(back.at("größe"), 1, 2);
    assertEquals(Map.of("by", "test"), back.metadata());
    Path csv = Files.writeString(folder.resolve("t.csv"), "a;b;c\n1;2;3\n");
    Table table =
        Nd.readCsv(csv.toString(), new CsvOptions().delimiter(';').columns(List.of("c", 0)));
    assertEquals(List.of("c", "a"), table.names());
    assertValues(Nd.compress(table.values()), 3, 1);
  }

  @Test
  void shapeDescriptorsAndJitOptions() {
    long[] words = Nd.zeros(DataType.FLOAT, 2, 3).shapeInfo().pack();
    assertArrayEquals(new long[] {2, 2, 3, 3, 1, 8192, 1, 'c'}, words);
    assertEquals(DataType.FLOAT, ShapeInfo.unpack(words).dtype());
    Cuda.JitOptions options =
        new Cuda.JitOptions().set(Cuda.JitOption.MAX_REGISTERS, 32).set(Cuda.JitOption.LOG_VERBOSE);
    assertEquals(32L, options.get(Cuda.JitOption.MAX_REGISTERS));
    assertNull(options.get(Cuda.JitOption.TARGET));
    Cuda.addSearchPath(System.getenv().getOrDefault("CMAKE_PREFIX_PATH", "/usr/local/cuda"));
    String source = "extern \"C\" __global__ void one(int* x) { *x = 1; }";
    assertEquals('E', new Cuda.Linker("sm_90").addSource(source).link(options)[1]);
    assertTrue(
        assertThrows(CompileException.class, () -> new Cuda.Linker("sm_90").addSource("oops"))
            .log()
            .contains("oops"));
  }

  @Test
  void theLogGoesToTheSystemLogger() {
    List<String> messages = new ArrayList<>();
    Logger logger = Logger.getLogger("org.ndfuse");
    logger.setFilter(record -> !messages.add(record.getMessage()));
    Context context = new Context();
    context.setLogLevel(LogLevel.TRACE);
    try (Scope inside = Nd.enter(context)) {
      Nd.exp(vector(1));
    }
    logger.setFilter(null);
    assertTrue(messages.stream().anyMatch(message -> message.contains("exp")), messages.toString());
  }

  @Test
  void deferredScopesAndProfileScopes() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(80_000).order(ByteOrder.nativeOrder());
    NDArray x = Nd.wrap(buffer, DataType.DOUBLE, 10_000);
    Context context = new Context();
    context.setProfiling(true);
    NDArray y;
    try (Scope a = Nd.enter(context); Scope b = Nd.profileScope("part"); Scope c = Nd.deferred()) {
      y = x.add(1);
      assertTrue(y.isPending());
    }
    buffer.putDouble(0, 5);
    assertEquals(1, y.getDouble(0));
    assertEquals("part", context.profile().passes().get(0).scope());
  }
}

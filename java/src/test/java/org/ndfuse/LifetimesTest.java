package org.ndfuse;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.ndfuse.NDArrayIndex.interval;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Programs that close nothing, and programs that close too much. */
class LifetimesTest {
  private static final int MILLION = 1 << 20;

  private static Context limitedTo(long megabytes) {
    Context context = new Context();
    context.setMaxPrimaryMemory(megabytes << 20);
    return context;
  }

  /** Virtual threads where the JVM has them. */
  private static void onThreads(int count, Callable<Object> work) throws Exception {
    ExecutorService threads = Runtime.version().feature() < 21
        ? Executors.newFixedThreadPool(count)
        : (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
              .invoke(null);
    List<Future<Object>> all = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      all.add(threads.submit(work));
    }
    for (Future<Object> each : all) {
      each.get();
    }
    threads.shutdown();
  }

  @Test
  void longLoopsStayWithinTheirBudget() {
    for (boolean hasView : new boolean[] {false, true}) {
      try (Scope inside = Nd.enter(limitedTo(128))) {
        NDArray whole = Nd.ones(MILLION);
        NDArray x = hasView ? whole.get(interval(0, MILLION)) : whole;
        NDArray a = Nd.valueArrayOf(new long[] {MILLION}, -0.001);
        NDArray b = Nd.valueArrayOf(new long[] {MILLION}, 0.002);
        double expected = 1;
        for (int step = 0; step < (hasView ? 200 : 2000); step++) {
          x.addi(x.mul(a).add(b));
          expected += expected * -0.001 + 0.002;
        }
        assertEquals(expected, whole.getDouble(MILLION - 1));
      }
    }
  }

  private static final class Model {
    private final NDArray weights = Nd.rand(MILLION).eval();
    private final ArraysFunction step = Nd.checkpoint(this::times);

    private List<NDArray> times(List<NDArray> given) {
      return List.of(given.get(0).mul(weights));
    }
  }

  @Test
  void objectsThatCheckpointTheirOwnMethodsAreCollected() {
    try (Scope inside = Nd.enter(limitedTo(64))) {
      for (int i = 0; i < 30; i++) {
        Model model = new Model();
        NDArray slope =
            Nd.grad(x -> model.step.apply(List.of(x)).get(0).sum()).apply(Nd.scalar(1.0));
        assertEquals(model.weights.sumNumber().doubleValue(), slope.getDouble(0), 1e-6);
      }
    }
  }

  @Test
  void opsInPlaceOnTemporariesAreOnePass() {
    Context context = new Context();
    try (Scope inside = Nd.enter(context)) {
      NDArray x = Nd.ones(MILLION);
      context.setProfiling(true);
      NDArray y = Transforms.sqrt(x.mul(2).addi(x.mul(7)), false).rsubi(1);
      assertEquals(-2, y.getDouble(5));
    }
    assertEquals(1, context.profile().passes().size());
  }

  @Test
  void temporariesKeepTheirValuesThroughWrites() {
    NDArray x = Nd.ones(MILLION);
    NDArray doubled = x.mul(2);
    NDArray more = doubled.add(1);
    x.addi(more);
    NDArray halved = x.div(2);
    x.get(interval(0, 10)).assign(halved.get(interval(0, 10)).add(5));
    NDArray squared = x.mul(x);
    squared.add(1);
    x.putScalar(0, -1.0);
    assertEquals(List.of(2.0, 3.0, 2.0, 49.0, -1.0),
        List.of(doubled.getDouble(0), more.getDouble(0), halved.getDouble(0), squared.getDouble(0),
            x.getDouble(0)));
  }

  @Test
  void loopsOverElementsRespectPendingReadersGradientsAndClosing() {
    Context context = new Context();
    try (Scope inside = Nd.enter(context)) {
      NDArray x = Nd.zeros(DataType.FLOAT, 300, 200).transpose();
      for (int i = 0; i < 200; i++) {
        x.putScalar(i, 299, i);
        assertEquals(i, x.getDouble(i, 299));
      }
      NDArray before = x.add(1);
      x.putScalar(7, 299, -1.0);
      assertEquals(8, before.getDouble(7, 299));
      x.addi(x.mul(2));
      assertEquals(-3, x.getDouble(7, 299));
      assertThrows(IndexingException.class, () -> x.getDouble(200, 0));
      assertThrows(GradientException.class,
          () -> Nd.grad(y -> y.mul(x.assign(y).getDouble(0, 0))).apply(Nd.scalar(1f)));
      x.close();
      assertThrows(IllegalStateException.class, () -> x.getDouble(0, 0));
      before.close();
    }
    Nd.getMemoryManager().invokeGc();
    assertEquals(0, context.deviceCounter());
  }

  @Test
  void garbageIsFreedWithNoLimit() {
    Context context = new Context();
    try (Scope inside = Nd.enter(context)) {
      for (int step = 0; step < 500; step++) {
        assertEquals(1, Nd.ones(MILLION).getDouble(0));
      }
    }
    assertTrue(context.devicePeak() < 1200L << 20, "of 4 GB made, " + context.devicePeak());
    Nd.getMemoryManager().invokeGc();
    assertEquals(0, context.deviceCounter());
  }

  @Test
  void whatIsAliveIsStillRefused() {
    try (Scope inside = Nd.enter(limitedTo(12))) {
      NDArray first = Nd.ones(MILLION);
      MemoryLimitException error = assertThrows(MemoryLimitException.class, () -> Nd.ones(MILLION));
      assertEquals(12L << 20, error.allowed());
      first.close();
      assertEquals(1, Nd.ones(MILLION).getDouble(0));
    }
  }

  @Test
  void scopesCloseWhatIsNotKept() {
    NDArray kept;
    NDArray detached;
    try (Scope outer = Nd.scope()) {
      NDArray lost;
      try (Scope inner = Nd.scope()) {
        lost = Nd.ones(MILLION);
        kept = inner.keep(lost.add(1));
        detached = lost.add(2).detach();
        assertThrows(IllegalStateException.class, outer::close);
      }
      assertThrows(IllegalStateException.class, () -> lost.add(1));
      assertEquals(2, kept.getDouble(0));
    }
    assertThrows(IllegalStateException.class, () -> kept.getDouble(0));
    assertEquals(3, detached.getDouble(0));
  }

  @Test
  void closingTwiceClosesNothingElse() {
    NDArray first = Nd.ones(3);
    first.close();
    NDArray second = Nd.ones(3);
    first.close();
    assertEquals(3, second.sumNumber().intValue());
    assertThrows(IllegalStateException.class, () -> second.add(first));
  }

  @Test
  void closingWhileOthersComputeOnlyThrows() throws Exception {
    AtomicReference<NDArray> shared = new AtomicReference<>(Nd.ones(6000));
    onThreads(4, () -> {
      for (int step = 0; step < 4000; step++) {
        try {
          assertEquals(12_000, shared.get().add(1).sumNumber().intValue());
          assertEquals(1, shared.get().getDouble(step));
        } catch (IllegalStateException closed) {
          assertTrue(closed.getMessage().contains("closed"));
        }
        shared.getAndSet(Nd.ones(6000)).close();
      }
      return null;
    });
  }

  @Test
  void eachThreadKeepsItsContextAcrossWaits() throws Exception {
    onThreads(16, () -> {
      Context own = new Context();
      try (Scope inside = Nd.enter(own)) {
        for (int step = 0; step < 20; step++) {
          Thread.sleep(1);
          assertEquals(own.id(), Nd.currentContext().id());
        }
      }
      assertEquals(Nd.env().id(), Nd.currentContext().id());
      return null;
    });
  }

  @Test
  void callbacksCannotChangeTheObjectInUse() {
    Archive archive = new Archive();
    archive.add("x", Nd.ones(2));
    assertThrows(ArgumentException.class, () -> archive.transform(x -> {
      archive.add("y", x);
      return x;
    }));
    assertEquals(List.of("x"), archive.names());
  }
}

package peers;

import java.util.concurrent.TimeUnit;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Written for ND4J, and ported by jvm.py for ndfuse. Nothing is closed. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Benchmarks {
  /** The inputs have the shapes of programs.py. */
  @State(Scope.Thread)
  public static class Program {
    @Param({"k_means", "n_body", "cavity", "mandelbrot", "mlp", "monte_carlo"}) public String name;

    private INDArray[] inputs;

    private long[][] shapes() {
      switch (name) {
        case "k_means":
          return new long[][] {{50_000, 8}};
        case "n_body":
          return new long[][] {{1000, 3}, {1000}};
        case "cavity":
          return new long[][] {{512, 512}};
        case "mandelbrot":
          return new long[][] {{1000, 1000}, {1000, 1000}};
        case "mlp":
          return new long[][] {{16_384, 128}, {128, 256}, {256, 256}, {256, 10}, {256}};
        default:
          return new long[][] {{32, 250_000}, {32, 250_000}};
      }
    }

    @Setup
    public void draw() {
      Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
      long[][] shapes = shapes();
      inputs = new INDArray[shapes.length];
      for (int i = 0; i < shapes.length; i++) {
        inputs[i] = Nd4j.rand(name.equals("mlp") ? DataType.FLOAT : DataType.DOUBLE, shapes[i]);
        inputs[i].getDouble(0);
      }
    }
  }

  @State(Scope.Thread)
  public static class Small {
    private final INDArray vector = Nd4j.ones(DataType.DOUBLE, 8);
    private final INDArray matrix = Nd4j.ones(DataType.DOUBLE, 16, 16);
    private int step;
  }

  /** Reading an element has the whole result computed. */
  @Benchmark
  public double program(Program program) {
    return Programs.run(program.name, program.inputs).getDouble(0);
  }

  @Benchmark
  public INDArray add(Small small) {
    return small.vector.add(small.vector);
  }

  @Benchmark
  public double getDouble(Small small) {
    return small.matrix.getDouble(small.step++ & 15, 3);
  }

  @Benchmark
  public INDArray putScalar(Small small) {
    return small.matrix.putScalar(small.step++ & 15, 3, 0.5);
  }

  /** Prints the nanoseconds to the first array. */
  public static void main(String[] arguments) {
    long start = System.nanoTime();
    Nd4j.ones(DataType.DOUBLE, 8).add(1).getDouble(0);
    System.out.println(System.nanoTime() - start);
  }
}

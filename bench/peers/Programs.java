package peers;

import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/**
 * Usage: Programs NAME OUT INPUT... Runs one of programs.py's programs, and prints the seconds of
 * the first call and of three more after a warm-up. Temporaries are reused in place, as is usual.
 */
public final class Programs {
  private static INDArray kMeans(INDArray points) {
    long n = points.size(0);
    INDArray centres = points.get(interval(0, 16), interval(0, 8)).dup();
    INDArray numbers = Nd4j.arange(16).castTo(DataType.DOUBLE).reshape(1, 16);
    for (int step = 0; step < 10; step++) {
      INDArray offsets = points.reshape(n, 1, 8).sub(centres.reshape(1, 16, 8));
      INDArray labels = Nd4j.argMin(offsets.muli(offsets).sum(2), 1).castTo(DataType.DOUBLE);
      INDArray members = labels.reshape(n, 1).sub(numbers).eq(0).castTo(DataType.DOUBLE);
      centres = members.transpose().mmul(points).divi(members.sum(0).reshape(16, 1)).dup('c');
    }
    return centres;
  }

  private static INDArray nBody(INDArray positions, INDArray masses) {
    long n = positions.size(0);
    INDArray velocities = Nd4j.zerosLike(positions);
    for (int step = 0; step < 5; step++) {
      INDArray offsets = positions.reshape(1, n, 3).sub(positions.reshape(n, 1, 3));
      INDArray squares = offsets.mul(offsets).sum(2).addi(0.01);
      INDArray pulls = masses.reshape(1, n).div(Transforms.sqrt(squares, true).muli(squares));
      velocities.addi(offsets.muli(pulls.reshape(n, n, 1)).sum(1).muli(0.001));
      positions = positions.add(velocities.mul(0.001));
    }
    return velocities;
  }

  /** The inside of a grid, moved by a step. */
  private static INDArray at(INDArray x, int down, int across) {
    long end = x.size(0) - 1;
    return x.get(interval(1 + down, end + down), interval(1 + across, end + across));
  }

  private static INDArray around(INDArray x) {
    return at(x, 1, 0).add(at(x, -1, 0)).addi(at(x, 0, 1)).addi(at(x, 0, -1));
  }

  private static INDArray change(INDArray x, int down, int across) {
    return at(x, down, across).sub(at(x, -down, -across));
  }

  private static INDArray cavity(INDArray noise) {
    long last = noise.size(0) - 1;
    double h = 1.0 / last;
    double wall = -2 / (h * h);
    INDArray psi = Nd4j.zerosLike(noise);
    INDArray w = noise.mul(0.01);
    for (int step = 0; step < 10; step++) {
      for (int sweep = 0; sweep < 10; sweep++) {
        at(psi, 0, 0).assign(around(psi).addi(at(w, 0, 0).mul(h * h)).muli(0.25));
      }
      w.getRow(0).assign(psi.getRow(1).mul(wall));
      w.getRow(last).assign(psi.getRow(last - 1).mul(wall).subi(2 / h));
      w.getColumn(0).assign(psi.getColumn(1).mul(wall));
      w.getColumn(last).assign(psi.getColumn(last - 1).mul(wall));
      INDArray carried =
          change(psi, 1, 0).muli(change(w, 0, 1)).subi(change(psi, 0, 1).muli(change(w, 1, 0)));
      INDArray spread = around(w).subi(at(w, 0, 0).mul(4));
      at(w, 0, 0).addi(spread.muli(0.01).subi(carried.muli(0.25)).muli(1e-5 / (h * h)));
    }
    return w;
  }

  /** Multiplying by the mask is quicker in ND4J than its where. */
  private static INDArray mandelbrot(INDArray u, INDArray v) {
    INDArray re = u.mul(3).subi(2);
    INDArray im = v.mul(2).subi(1);
    INDArray x = Nd4j.zerosLike(u);
    INDArray y = Nd4j.zerosLike(u);
    INDArray steps = Nd4j.zerosLike(u);
    for (int step = 0; step < 30; step++) {
      INDArray xx = x.mul(x);
      INDArray yy = y.mul(y);
      INDArray alive = xx.add(yy).lte(4).castTo(DataType.DOUBLE);
      INDArray gone = alive.rsub(1);
      y = x.mul(2).muli(y).addi(im).muli(alive).addi(y.muli(gone));
      x = xx.subi(yy).addi(re).muli(alive).addi(x.muli(gone));
      steps.addi(alive);
    }
    return steps;
  }

  private static INDArray mlp(INDArray[] in) {
    INDArray x = in[0];
    for (int layer = 1; layer <= 2; layer++) {
      x = x.mmul(in[layer].sub(0.5).divi(4)).addiRowVector(in[4]);
      INDArray inner = x.mul(0.044715).muli(x).muli(x).addi(x).muli(0.7978845608);
      x = Transforms.tanh(inner, false).addi(1).muli(x).muli(0.5);
    }
    return Transforms.softmax(x.mmul(in[3].sub(0.5)).dup('c'), false);
  }

  private static INDArray monteCarlo(INDArray u, INDArray v) {
    double dt = 1.0 / u.size(0);
    INDArray total = Nd4j.zeros(DataType.DOUBLE, u.size(1));
    INDArray price = total.add(100);
    for (long step = 0; step < u.size(0); step++) {
      INDArray z = Transforms.sqrt(Transforms.log(u.getRow(step).rsub(1), false).muli(-2), false);
      z.muli(Transforms.cos(v.getRow(step).mul(2 * Math.PI), false));
      total.addi(price.muli(Transforms.exp(z.muli(0.2 * Math.sqrt(dt)).addi(0.03 * dt), false)));
    }
    return Transforms.relu(total.muli(dt).subi(100), false).mean().reshape(1).mul(Math.exp(-0.05));
  }

  static INDArray run(String name, INDArray[] in) {
    switch (name) {
      case "k_means":
        return kMeans(in[0]);
      case "n_body":
        return nBody(in[0], in[1]);
      case "cavity":
        return cavity(in[0]);
      case "mandelbrot":
        return mandelbrot(in[0], in[1]);
      case "mlp":
        return mlp(in);
      case "monte_carlo":
        return monteCarlo(in[0], in[1]);
      default:
        throw new IllegalArgumentException(name);
    }
  }

  public static void main(String[] arguments) throws IOException {
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    INDArray[] inputs = Arrays.stream(arguments, 2, arguments.length)
                            .map(path -> Nd4j.createFromNpyFile(new File(path)).dup('c'))
                            .toArray(INDArray[] ::new);
    StringBuilder seconds = new StringBuilder();
    INDArray result = null;
    for (int call = 0; call < 5; call++) {
      System.gc();
      long start = System.nanoTime();
      result = run(arguments[0], inputs);
      if (call != 1)
        seconds.append((System.nanoTime() - start) / 1e9).append(' ');
    }
    Nd4j.writeAsNumpy(result.dup('c'), new File(arguments[1]));
    System.out.println(seconds);
  }
}

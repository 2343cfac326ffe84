import static org.ndfuse.NDArrayIndex.all;
import static org.ndfuse.NDArrayIndex.interval;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.ndfuse.NDArray;
import org.ndfuse.Nd;
import org.ndfuse.Nn;

/**
 * Usage: LogisticRegression TABLE. The table's last column is 0 or 1, and the others predict it.
 *
 * <p>Each partition is one array. The weights travel to the workers, and the gradients travel back,
 * by Java's serialisation.
 */
public final class LogisticRegression {
  private static final int PARTITIONS = 4;
  private static final int STEPS = 30;

  private static NDArray loss(NDArray block, NDArray weights) {
    NDArray scores = block.get(all(), interval(0, -1)).mmul(weights);
    Nn.BinaryLossOptions total = new Nn.BinaryLossOptions().reduction(Nn.Reduction.SUM);
    return Nn.binaryCrossEntropyWithLogits(scores, block.slice(-1, 1), total);
  }

  public static void main(String[] arguments) {
    NDArray table = Nd.load(arguments[0]);
    int rows = table.rows();
    long[] cuts = new long[PARTITIONS - 1];
    Arrays.setAll(cuts, i -> (i + 1L) * rows / PARTITIONS);
    List<NDArray> parts = Nd.split(table, cuts);

    SparkConf settings =
        new SparkConf().setAppName("ndfuse").setIfMissing("spark.master", "local[2]");
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      JavaRDD<NDArray> blocks = spark.parallelize(parts, PARTITIONS).cache();
      NDArray weights = Nd.zeros(table.columns() - 1);
      for (int step = 0; step < STEPS; step++) {
        NDArray now = weights;
        NDArray gradient =
            blocks.map(block -> Nd.grad(w -> loss(block, w)).apply(now)).reduce(NDArray::add);
        weights = weights.sub(gradient.div(rows));
      }
      System.out.println("weights: " + Arrays.toString(weights.toDoubleVector()));
    }
  }
}

import static org.ndfuse.NDArrayIndex.interval;

import org.ndfuse.NDArray;
import org.ndfuse.Nd;

/** Standardises a table and clusters its rows, as kmeans.cpp does. Usage: KMeans FILE CLUSTERS */
public final class KMeans {
  public static void main(String[] arguments) {
    NDArray table = Nd.load(arguments[0]);
    int k = Integer.parseInt(arguments[1]);
    NDArray spread = table.std(false, 0);
    NDArray x = table.sub(table.mean(0)).divi(Nd.where(spread.gt(0), spread, 1));

    int step = x.rows() / k;
    NDArray points = Nd.expandDims(x, 1);
    NDArray centres = x.get(interval(0, step, (long) step * k));
    NDArray labels = null;
    while (true) {
      NDArray distances = Nd.square(points.sub(centres)).sum(2);
      NDArray previous = labels;
      labels = distances.argMin(1);
      NDArray members = labels.reshape(-1, 1, 1).eq(Nd.arange(k).reshape(k, 1));
      NDArray sizes = members.sum(0);
      if (labels.equals(previous)) {
        System.out.println("clusters: " + sizes.ravel());
        System.out.println("inertia:  " + distances.min(1).sumNumber());
        return;
      }
      centres = Nd.where(sizes.gt(0), members.mul(points).sum(0).div(sizes), centres);
    }
  }
}

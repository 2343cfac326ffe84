// Standardises a table and clusters its rows with k-means.
// Usage: kmeans [--profile] FILE [CLUSTERS [LABELS.npy]]
#include <chrono>
#include <iostream>
#include <ndfuse/ndfuse.hpp>
#include <string>
#include <vector>

namespace nd = ndfuse;

namespace {

struct Clustering {
  nd::Array labels;
  nd::Array sizes;
  double inertia;
  int iterations;
};

nd::Array standardise(const nd::Array& table) {
  const nd::ProfileScope scope("standardise");
  const nd::Array spread = nd::stddev(table, {.axis = 0});
  return (table - nd::mean(table, {.axis = 0})) / nd::where(spread > 0, spread, 1);
}

// Lloyd's algorithm, from evenly spaced rows. No (rows, clusters, columns) array is ever built.
Clustering kmeans(const nd::Array& x, std::int64_t k) {
  const nd::ProfileScope scope("k-means");
  const nd::Array points = x(nd::slice(), nd::newaxis);
  const nd::Array centres = nd::copy(x(nd::slice(0, nd::none, x.shape(0) / k))(nd::slice(0, k)));
  nd::Array labels = nd::full({x.shape(0)}, -1);
  for (int iteration = 1;; ++iteration) {
    const nd::Array distances = nd::sum(nd::square(points - centres), {.axis = 2});
    const nd::Array previous = std::exchange(labels, nd::argmin(distances, {.axis = 1}));
    const nd::Array members =
        labels(nd::slice(), nd::newaxis, nd::newaxis) == nd::arange(k)(nd::slice(), nd::newaxis);
    const nd::Array sizes = nd::sum(members, {.axis = 0});
    if (nd::all(labels == previous) || iteration == 300) {
      const auto inertia = nd::sum(nd::min(distances, {.axis = 1})).item<double>();
      return {.labels = labels,
              .sizes = nd::reshape(sizes, {k}),
              .inertia = inertia,
              .iterations = iteration};
    }
    centres.assign(nd::where(sizes > 0, nd::sum(members * points, {.axis = 0}) / sizes, centres));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> args(argv + 1, argv + argc);
  const bool profile = std::erase(args, "--profile") != 0;
  if (args.empty())
    throw std::invalid_argument("usage: kmeans [--profile] FILE [CLUSTERS [LABELS.npy]]");
  const nd::Array table = nd::load(args[0]);
  const std::int64_t k = args.size() > 1 ? std::stoll(args[1]) : 10;
  if (table.ndim() != 2 || k < 1 || k > table.shape(0)) {
    throw std::invalid_argument("cannot make " + std::to_string(k) +
                                " clusters of the rows of shape " + nd::to_string(table.shape()));
  }
  if (!nd::all(nd::isfinite(table)))
    throw std::invalid_argument("the table has empty cells, NaN or infinities");

  if (profile) nd::env().set_profiling(true);
  const auto start = std::chrono::steady_clock::now();
  const Clustering found = kmeans(standardise(table), k);
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;

  std::cout << "table:    " << table.shape() << ' ' << table.dtype() << '\n'
            << "clusters: " << found.sizes << '\n'
            << "labels:   " << found.labels << '\n'
            << "inertia:  " << nd::asarray(found.inertia) << '\n'
            << "time:     " << elapsed.count() << " ms for " << found.iterations
            << " iterations, on " << nd::env().max_threads() << " threads with "
            << nd::env().simd_target() << '\n';
  if (args.size() > 2) nd::save(args[2], found.labels);
  if (profile) {
    const auto trace = std::filesystem::temp_directory_path() / "kmeans-trace.json";
    nd::save_trace(trace, nd::env().profile());
    std::cout << '\n' << nd::env().profile() << "\ntrace for Perfetto: " << trace.string() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "kmeans: " << error.what() << '\n';
  return 1;
}

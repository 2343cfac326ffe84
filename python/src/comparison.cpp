#include "ndfuse/comparison.hpp"

#include "define.hpp"

namespace ndfuse::python {

template <>
struct Names<Metric> {
  static constexpr auto option = "metric";
  static constexpr std::array all = {"euclidean", "manhattan", "cosine", "hamming", "jaccard"};
};

namespace {

template <class Function>
void bind_closeness(nb::module_& module, const char* name, Function function, const char* doc) {
  const CloseOptions usual;
  define(
      module, name,
      [function](const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
        return function(a, b, {rtol, atol, equal_nan});
      },
      "x1"_a, "x2"_a, "rtol"_a = usual.rtol, "atol"_a = usual.atol, "equal_nan"_a = false, doc);
}

void bind_distances(nb::module_& module, const char* name, decltype(&cdist) function,
                    const char* doc) {
  define(
      module, name,
      [function](const Array& a, const Array& b, Metric metric) {
        return function(a, b, {metric});
      },
      "x1"_a, "x2"_a, "metric"_a = "euclidean", doc);
}

}  // namespace

void bind_comparison(nb::module_& module) {
  bind_closeness(module, "isclose", isclose,
                 "Whether `abs(a - b) <= atol + rtol * abs(b)`, or they are the same infinity.");
  bind_closeness(module, "allclose", allclose, "Whether `isclose` holds everywhere.");
  bind_distances(module, "cdist", cdist,
                 "The distance from each row of the first to each row of the second. `metric` is "
                 "'euclidean', 'manhattan', 'cosine', 'hamming' or 'jaccard'.");
  bind_distances(module, "paired_distances", paired_distances,
                 "The distance between the same rows of the two, by a `metric` of `cdist`.");
}

}  // namespace ndfuse::python

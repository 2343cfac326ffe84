#include "ndfuse/sorting.hpp"

#include "define.hpp"

namespace ndfuse::python {

template <>
struct Names<Extreme> {
  static constexpr auto option = "mode";
  static constexpr std::array all = {"largest", "smallest"};
};

template <>
struct Names<SearchSide> {
  static constexpr auto option = "side";
  static constexpr std::array all = {"left", "right"};
};

namespace {

constexpr char top_k_result[] = "TopKResult";
constexpr char unique_all_result[] = "UniqueAllResult";
constexpr char unique_counts_result[] = "UniqueCountsResult";
constexpr char unique_inverse_result[] = "UniqueInverseResult";

void bind_sort(nb::module_& module, const char* name,
               Array (*function)(const Array&, const SortOptions&), const char* doc) {
  define(
      module, name,
      [function](const Array& x, std::int64_t axis, bool descending, bool stable) {
        return function(x, {axis, descending, stable});
      },
      "x"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = false, "stable"_a = true, doc);
}

void bind_sets(nb::module_& module) {
  define(
      module, "unique_all",
      [](const Array& x) {
        const auto found = unique_all(x);
        return NamedArrays<unique_all_result>{
            {found.values, found.indices, found.inverse_indices, found.counts}};
      },
      "x"_a,
      "The distinct values, where each first is, where each element is among them, and their "
      "counts.");
  define(
      module, "unique_counts",
      [](const Array& x) {
        const auto found = unique_counts(x);
        return NamedArrays<unique_counts_result>{{found.values, found.counts}};
      },
      "x"_a, "The distinct values, and their counts.");
  define(
      module, "unique_inverse",
      [](const Array& x) {
        const auto found = unique_inverse(x);
        return NamedArrays<unique_inverse_result>{{found.values, found.inverse_indices}};
      },
      "x"_a, "The distinct values, and where each element is among them.");
  define(
      module, "unique_values", [](const Array& x) { return unique_values(x); }, "x"_a,
      "The distinct values, ascending. No NaN equals another.");
  define(
      module, "isin",
      [](const Operand& x1, const Operand& x2, bool invert) { return isin(x1, x2, {invert}); },
      "x1"_a, "x2"_a, nb::kw_only(), "invert"_a = false,
      "Whether each element of the first equals some element of the second.");
}

}  // namespace

void bind_sorting(nb::module_& module) {
  bind_sort(module, "sort", sort,
            "A sorted copy. The sort is always stable, and NaN comes last in either direction.");
  bind_sort(module, "argsort", argsort, "The positions that would sort the array, as `sort` does.");
  define(
      module, "top_k",
      [](const Array& x, std::int64_t k, std::int64_t axis, Extreme mode) {
        const TopKResult found = top_k(x, k, {axis, mode});
        return NamedArrays<top_k_result>{{found.values, found.indices}};
      },
      "x"_a, "k"_a, nb::kw_only(), "axis"_a = -1, "mode"_a = "largest",
      "The `k` 'largest' or 'smallest' elements in order, and their positions.");
  define(
      module, "searchsorted",
      [](const Array& x1, const Operand& x2, SearchSide side, OptionalArray sorter) {
        return searchsorted(x1, x2, {side, sorter});
      },
      "x1"_a, "x2"_a, "side"_a = "left", "sorter"_a = nb::none(),
      "Where each element of the second would go in the first, an ascending vector.");
  bind_sets(module);
}

}  // namespace ndfuse::python

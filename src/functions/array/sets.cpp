// The `unique` functions and `isin`, which all work by sorting.
#include "functions/array/advanced_index.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse {
namespace {

/// Which results to compute besides the unique values.
struct Wanted {
  bool indices = false;
  bool inverse = false;
  bool counts = false;
};

UniqueAllResult unique(std::string_view op, const Array& x, Wanted wanted) {
  const ApiCall call(op, x);
  const Array flat = flattened(x);
  const Array order = wanted.indices || wanted.inverse ? argsort(flat) : Array();
  const Array sorted = wanted.indices || wanted.inverse ? take(flat, order) : sort(flat);
  const Array is_first = ones({x.size()}, {.dtype = bool_, .device = x.device()});
  is_first(slice(1, none)).assign(sorted(slice(1, none)) != sorted(slice(0, -1)));

  UniqueAllResult found;
  found.values = masked_select(is_first, &sorted);
  if (wanted.indices) found.indices = masked_select(is_first, &order);
  if (wanted.counts)
    found.counts =
        diff(masked_select(is_first), {.append = full({1}, x.size(), {.device = x.device()})});
  if (wanted.inverse) {
    found.inverse_indices = empty_on(x, x.shape(), int64);
    set_at(flattened(found.inverse_indices), {order}, cumulative_sum(is_first) - 1);
  }
  return found;
}

/// `isin` for complex numbers, which `searchsorted` does not take. Both arrays are numbered by
/// their joint unique values, and the numbers are looked up.
Array contains_complex(const Array& x, const Array& candidates) {
  const UniqueInverseResult all = unique_inverse(concat({x, candidates}, {none}));
  const Array is_candidate = zeros_like(all.values, {.dtype = bool_});
  set_at(is_candidate, {all.inverse_indices(slice(x.size(), none))}, true);
  return reshape(take(is_candidate, all.inverse_indices(slice(0, x.size()))), x.shape());
}

}  // namespace

UniqueAllResult unique_all(const Array& x) { return unique("unique_all", x, {true, true, true}); }

UniqueCountsResult unique_counts(const Array& x) {
  const UniqueAllResult found = unique("unique_counts", x, {.counts = true});
  return {found.values, found.counts};
}

UniqueInverseResult unique_inverse(const Array& x) {
  const UniqueAllResult found = unique("unique_inverse", x, {.inverse = true});
  return {found.values, found.inverse_indices};
}

Array unique_values(const Array& x) { return unique("unique_values", x, {}).values; }

Array isin(const Operand& x1, const Operand& x2, const IsinOptions& options) {
  return invoke("isin", {x1, x2}, [&] {
    if (x2.array() == nullptr) return options.invert ? not_equal(x1, x2) : equal(x1, x2);
    const Array& candidates = *x2.array();
    Array found;
    if (x1.array() == nullptr) {
      found = any(equal(x1, x2));
    } else if (const Array& x = *x1.array(); candidates.size() == 0) {
      found = zeros_like(x, {.dtype = bool_});
    } else if (is_complex(x.dtype()) || is_complex(candidates.dtype())) {
      found = contains_complex(x, candidates);
    } else {
      const Array sorted = sort(flattened(candidates));
      found = take(sorted, minimum(searchsorted(sorted, x), sorted.size() - 1)) == x;
    }
    return options.invert ? !found : found;
  });
}

}  // namespace ndfuse

// Finds elements by their rank, without sorting the rest.
#pragma once

#include "functions/array/common.hpp"

namespace ndfuse {

/// The elements that `sort(rows)` would have in the columns `ranks`, which are int64 on the host.
/// `rows` is a matrix of real numbers. A zero may lose its sign.
Array ranked(const Array& rows, const std::vector<std::int64_t>& ranks);

/// The first `k` columns of `argsort(rows)`, along the last axis.
Array first_in_order(const Array& rows, std::int64_t k, bool descending);

/// A sort keeps its keys in its result's memory, and takes no single bytes or half floats. Those
/// are cast to a wider dtype that holds them exactly.
inline Array with_room_for_keys(const Array& x) {
  if (is_half(x.dtype())) return cast_copy(x, float32, Order::c);
  return itemsize(x.dtype()) == 1 ? cast_copy(x, int16, Order::c) : x;
}

}  // namespace ndfuse

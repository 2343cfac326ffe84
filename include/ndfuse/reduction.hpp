#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct ReduceOptions {
  Axes axis = {};
  /// Leaves the reduced axes in the result, with length 1.
  bool keepdims = false;
};

struct SumOptions {
  Axes axis = {};
  /// The elements are cast to this first. By default, narrow integers and bools widen to 64 bits.
  std::optional<DType> dtype = std::nullopt;
  bool keepdims = false;
};

struct VarOptions {
  Axes axis = {};
  /// The divisor is the count less this: 1 gives the sample variance.
  double correction = 0;
  bool keepdims = false;
};

struct ArgOptions {
  /// The default gives a position in the array flattened in C order.
  std::optional<std::int64_t> axis = std::nullopt;
  bool keepdims = false;
};

NDFUSE_API Array sum(Array x, const SumOptions& options = {});
NDFUSE_API Array prod(Array x, const SumOptions& options = {});
/// The least element, or NaN if there is one. For the elementwise form, see `minimum`.
NDFUSE_API Array min(Array x, const ReduceOptions& options = {});
/// The greatest element, or NaN if there is one. For the elementwise form, see `maximum`.
NDFUSE_API Array max(Array x, const ReduceOptions& options = {});
NDFUSE_API Array mean(Array x, const ReduceOptions& options = {});
NDFUSE_API Array var(Array x, const VarOptions& options = {});
/// The standard deviation, which Python spells `std`.
NDFUSE_API Array stddev(Array x, const VarOptions& options = {});
NDFUSE_API Array any(Array x, const ReduceOptions& options = {});
NDFUSE_API Array all(Array x, const ReduceOptions& options = {});
NDFUSE_API Array count_nonzero(Array x, const ReduceOptions& options = {});
/// The position of the first NaN, or else of the first least element.
NDFUSE_API Array argmin(Array x, const ArgOptions& options = {});
/// The position of the first NaN, or else of the first greatest element.
NDFUSE_API Array argmax(Array x, const ArgOptions& options = {});

}  // namespace ndfuse

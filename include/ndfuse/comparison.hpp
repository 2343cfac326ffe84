#pragma once

#include <cstdint>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// Whether `abs(a - b) <= atol + rtol * abs(b)`, or they are the same infinity.
NDFUSE_API Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
NDFUSE_API bool allclose(const Operand& a, const Operand& b, const CloseOptions& options = {});

/// As SciPy's. Hamming is the share of elements that differ, and Jaccard the share of those not
/// both zero of which one is.
enum class Metric : std::uint8_t { euclidean, manhattan, cosine, hamming, jaccard };

struct DistanceOptions {
  Metric metric = Metric::euclidean;
};

/// Between each row of `a` and the same row of `b`. The other axes broadcast.
NDFUSE_API Array paired_distances(const Array& a, const Array& b,
                                  const DistanceOptions& options = {});
/// Between each row of `a` and each row of `b`.
NDFUSE_API Array cdist(const Array& a, const Array& b, const DistanceOptions& options = {});

}  // namespace ndfuse

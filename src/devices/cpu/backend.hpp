#pragma once

#include <span>

#include "ir/backend.hpp"

namespace ndfuse::devices::cpu {

/// A back end for each instruction set that this processor has, the best first. Their names are
/// "avx512", "avx2" and "baseline".
std::span<const Backend* const> available();

struct Kernels;
/// Those of one of these back ends, and for any other, the baseline's.
const Kernels& kernels_of(const Backend& backend);

}  // namespace ndfuse::devices::cpu

#pragma once

#include <span>

#include "backend/backend.hpp"

namespace ndfuse::backend::cpu {

/// A back end for each instruction set that this processor has, the best first. Their names are
/// "avx512", "avx2" and "baseline".
std::span<const Backend* const> available();

}  // namespace ndfuse::backend::cpu

// How a loop's body loads and stores the elements of its ports, whatever their dtypes and steps.
#pragma once

#include "devices/cpu/codegen/lowering.hpp"

namespace ndfuse::devices::cpu {

/// One vector of the port `index` of `chain`, from one of the unrolled rows.
Elements load_port(VectorCode& code, const Chain& chain, int index, int row);

/// Stores one vector for each of the port's `rows`. A port that bypasses the cache does so only if
/// `is_aligned`.
void store_port(VectorCode& code, const Chain& chain, int index, std::span<const Elements> rows,
                bool is_aligned);

}  // namespace ndfuse::devices::cpu

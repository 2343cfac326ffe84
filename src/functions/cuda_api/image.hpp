// Checks a cubin (compiled GPU code) from the application before the driver or the linker reads it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace ndfuse::cuda {

/// Returns a copy of `cubin`. The driver is given no size and trusts the tables of the ELF file, so
/// this throws a `FormatError` unless everything that they describe lies within `cubin`.
std::string checked_cubin(std::span<const std::byte> cubin);

}  // namespace ndfuse::cuda

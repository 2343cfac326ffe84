#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace ndfuse::cuda {

/// A copy of `cubin`. The driver is given no size and trusts the ELF tables, so this throws a
/// `FormatError` unless all that they describe is there.
std::string checked_cubin(std::span<const std::byte> cubin);

}  // namespace ndfuse::cuda

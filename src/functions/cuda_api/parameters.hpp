// Finds which parameters of a kernel are integers and which are floats, so that a launch can check
// and convert its arguments.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ndfuse::cuda {

/// What PTX says of a kernel's parameter. An address is an integer, and a struct is unknown.
enum class ParameterKind : std::uint8_t { unknown, integer, real };

/// The kinds of the parameters of the kernel `name`, in order. Empty if `ptx` does not define it.
std::vector<ParameterKind> parameter_kinds(std::string_view ptx, std::string_view name);

}  // namespace ndfuse::cuda

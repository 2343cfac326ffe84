// The driver gives only the sizes of a kernel's parameters, so their kinds are read from its PTX:
//   .entry scale(.param .u64 scale_param_0, .param .f32 scale_param_1)
#include "functions/cuda_api/parameters.hpp"

#include "core/text.hpp"

namespace ndfuse::cuda {
namespace {

ParameterKind kind_declared(std::string_view declaration) {
  const auto has = [&](std::string_view word) {
    return declaration.find(word) != std::string::npos;
  };
  if (has("[")) return ParameterKind::unknown;
  if (has(".f32") || has(".f64")) return ParameterKind::real;
  // Half floats are declared as 16-bit integers.
  const bool is_integer = has(".u32") || has(".s32") || has(".u64") || has(".s64");
  return is_integer ? ParameterKind::integer : ParameterKind::unknown;
}

}  // namespace

std::vector<ParameterKind> parameter_kinds(std::string_view ptx, std::string_view name) {
  std::vector<ParameterKind> kinds;
  const std::string opening = text(".entry ", name, '(');
  const std::size_t start = ptx.find(opening);
  if (start == std::string::npos) return kinds;
  std::string_view list = ptx.substr(start + opening.size());
  list = list.substr(0, list.find(')'));
  for (std::size_t at = list.find(".param"); at != std::string::npos;) {
    const std::size_t next = list.find(".param", at + 1);
    kinds.push_back(kind_declared(list.substr(at, next - at)));
    at = next;
  }
  return kinds;
}

}  // namespace ndfuse::cuda

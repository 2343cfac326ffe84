// The CPU's kernels as a table by op and dtype, and the conversion of single values. The plain
// kernels are the defaults, which an instruction set overrides where it has vector code.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/dtype.hpp"
#include "elementwise/table.hpp"

namespace ndfuse::ops {

/// Computes `count` adjacent elements from the inputs `a`, `b` and `c`, of which it ignores those
/// that its op does not take. `out` may be an input, but may not overlap one otherwise.
using Kernel = void (*)(void* out, const void* a, const void* b, const void* c, std::int64_t count);

struct KernelTable {
  using ByDType = std::array<Kernel, dtype_count>;

  std::array<ByDType, op_count> ops{};
  std::array<ByDType, dtype_count> casts{};

  Kernel& op(Op op, DType dtype) { return ops[static_cast<std::size_t>(op)][index_of(dtype)]; }
  Kernel op(Op op, DType dtype) const { return ops[static_cast<std::size_t>(op)][index_of(dtype)]; }
  Kernel& cast(DType to, DType from) { return casts[index_of(to)][index_of(from)]; }
  Kernel cast(DType to, DType from) const { return casts[index_of(to)][index_of(from)]; }
};

/// The scalar bodies in plain loops, for every op and dtype that `has_kernel`.
const KernelTable& plain_kernels();

/// Throws if the cast would drop imaginary parts.
void require_castable(std::string_view op, DType from, DType to);

Cell cast_cell(const Cell& cell, DType to, DType from);
/// `value` as an element of `dtype`. Throws if it is an integer out of that dtype's range.
Cell to_cell(std::string_view op, const Scalar& value, DType dtype);
Scalar to_scalar(const void* element, DType dtype);

}  // namespace ndfuse::ops

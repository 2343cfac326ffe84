// Launches the application's own kernels. The arguments are checked against the kernel's
// parameters, and the launch then runs as a job, so that it keeps its order with pending and queued
// work.
#include <algorithm>
#include <cstring>

#include "elementwise/kernel.hpp"
#include "functions/cuda_api/module.hpp"
#include "ndfuse/error.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::cuda {
namespace {

using devices::cuda::driver;
using devices::cuda::Gpu;

std::array<unsigned, 3> checked_lengths(std::string_view kernel, const char* what,
                                        const Dims& lengths, const Dims& highest,
                                        std::int64_t lowest) {
  std::array<unsigned, 3> checked = {1, 1, 1};
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (axis >= 3 || lengths[axis] < lowest || lengths[axis] > highest[axis]) {
      fail<ArgumentError>(kernel, ": the ", what, ' ', lengths, " must have lengths from ", lowest,
                          " to ", highest);
    }
    checked[axis] = static_cast<unsigned>(lengths[axis]);
  }
  return checked;
}

devices::cuda::Geometry checked_geometry(std::string_view kernel, const LaunchOptions& options) {
  constexpr std::int64_t most_shared_bytes = std::int64_t{1} << 20U;
  const devices::cuda::Geometry geometry = {
      checked_lengths(kernel, "grid", options.grid, {0x7fff'ffff, 65535, 65535}, 0),
      checked_lengths(kernel, "block", options.block, {1024, 1024, 64}, 1),
      static_cast<unsigned>(options.shared_bytes)};
  if (product(options.block) > 1024)
    fail<ArgumentError>(kernel, ": the block ", options.block, " has over 1024 threads");
  if (options.shared_bytes < 0 || options.shared_bytes > most_shared_bytes) {
    fail<ArgumentError>(kernel, ": no GPU has ", options.shared_bytes, " bytes of shared memory");
  }
  return geometry;
}

/// The dtype in which a plain number is passed to a parameter of `size` bytes: one of that size and
/// of the number's own kind, or else the number's default dtype. An integer is also accepted for a
/// real parameter, and is converted.
DType dtype_for(const Scalar& value, std::int64_t size, ParameterKind kind) {
  if (kind == ParameterKind::real && value.kind() != Scalar::Kind::complex)
    return size == 4 ? float32 : float64;
  const bool is_whole = value.kind() <= Scalar::Kind::integer;
  for (std::size_t index = 1; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    const bool suits =
        is_whole ? is_integer(dtype) && fits(value, dtype) : kind_of(dtype) == value.kind();
    if (suits && itemsize(dtype) == size) return dtype;
  }
  return default_dtype(value.kind());
}

}  // namespace

View input(const Array& x) { return view_of(x, layout_of(x), true); }

void Kernel::launch(const LaunchOptions& options, std::span<const KernelArgument> arguments) const {
  const detail::KernelState& kernel = *state_;
  const std::string_view name = kernel.name;
  const ApiCall call(name, options.grid, options.block);
  Gpu& gpu = kernel.module->gpu();
  const devices::cuda::Geometry geometry = checked_geometry(name, options);
  if (arguments.size() != kernel.parameter_sizes.size()) {
    fail<ArgumentError>(name, " takes ", kernel.parameter_sizes.size(), " arguments, not ",
                        arguments.size());
  }

  std::vector<Cell> values(arguments.size());
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const KernelArgument& argument = arguments[i];
    const std::int64_t size = kernel.parameter_sizes[i];
    const ParameterKind kind = kernel.parameter_kinds[i];
    const DType dtype = argument.array_
                            ? uint64
                            : argument.dtype_.value_or(dtype_for(argument.scalar_, size, kind));
    const bool is_real = kind == ParameterKind::real;
    const bool is_of_kind = is_real ? kind_of(dtype) == Scalar::Kind::real : !is_inexact(dtype);
    if (itemsize(dtype) != size || (kind != ParameterKind::unknown && !is_of_kind)) {
      fail<DTypeError>(
          name, ": parameter ", i + 1, " has ", size, " bytes",
          kind == ParameterKind::unknown ? "" : text(" for ", is_real ? "a real" : "an integer"),
          ", which do not hold ",
          argument.array_ ? "an array's address" : text("the ", dtype, ' ', argument.scalar_));
    }
    values[i] = ops::to_cell(name, argument.scalar_, dtype);
    if (!argument.array_) continue;
    const Array& x = arrays.emplace_back(*argument.array_);
    require_on(name, x, gpu.device());
    if (!x.is_contiguous(Order::c) && !x.is_contiguous(Order::f)) {
      fail<ArgumentError>(name, ": argument ", i + 1, " has strides ", x.strides(),
                          " and is not contiguous; pass a copy");
    }
  }
  if (std::ranges::count(geometry.grid, 0U) != 0) return;

  std::vector<void*> addresses(arguments.size());
  JobOperands bind(gpu.device());
  ir::Summary summary = {kernel.name, arrays.empty() ? float64 : arrays.back().dtype(),
                         options.grid, 0, 0};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    addresses[i] = values[i].bytes;
    const std::optional<Array>& x = arguments[i].array_;
    if (!x) continue;
    const Region region = x->is_read_only() ? bind.as_is(*x) : bind.update(*x);
    (x->is_read_only() ? summary.bytes_read : summary.bytes_written) += region.bytes;
    std::memcpy(values[i].bytes, static_cast<const void*>(&region.data), sizeof region.data);
  }

  const auto queue = [&] {
    Gpu::Turn turn(gpu);
    for (const Array& x : arrays) {
      if (x.is_read_only()) turn.will_read(storage_of(x).buffer.device_memory());
      else turn.will_write(storage_of(x).buffer.device_memory());
    }
    // Past 48 KB in all, a kernel has to ask for its shared memory.
    if (geometry.shared_bytes > 0) {
      NDFUSE_CALL(driver, cuFuncSetAttribute, kernel.function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  static_cast<int>(geometry.shared_bytes));
    }
    devices::cuda::launch(turn, kernel.function, geometry, addresses);
  };
  bind.launch_once(ir::UserKernelJob{std::move(summary), queue});
}

}  // namespace ndfuse::cuda

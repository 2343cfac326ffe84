#pragma once

#include <initializer_list>
#include <limits>

#include "ir/job.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/invoke.hpp"

// What the functions that are built from the engine's primitives share.
namespace ndfuse {

using ir::Job;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The public function `name`, whose `body` acts as one op on `operands`.
template <class Body>
Array composed(std::string_view name, std::initializer_list<Operand> operands, const Body& body) {
  const std::span<const Operand> given(operands);
  const ApiCall call(name, given);
  const Array* first = nullptr;
  for (const Operand& operand : given) {
    if (first == nullptr) first = operand.array();
    else if (operand.array() != nullptr) require_on(name, *operand.array(), first->device());
  }
  Array result = compound(body);
  call.check_all(name, result, given);
  return result;
}

/// `x` in C order with no gaps, and with bools that are 0 or 1: itself if it can be.
Array dense(const Array& x);
inline Array flattened(const Array& x) { return reshape(x, {x.size()}); }

/// The operand itself if it is an array, and otherwise one of rank 0 on `device`.
Array as_array(const Operand& operand, Device device, std::optional<DType> dtype = {});

inline Array empty_on(const Array& x, const Shape& shape, DType dtype) {
  return empty(shape, {.dtype = dtype, .device = x.device()});
}

/// The same elements as `x[..., entry, ...]`, with `entry` at `axis`.
View along(const Array& x, std::size_t axis, const Index& entry);

/// The positions along one axis of an array of `rank` axes, to broadcast against it.
Array positions_along(Device device, std::int64_t length, std::size_t axis, std::size_t rank);

/// float64 for bools and integers, float32 for the half floats, and otherwise `dtype`.
DType working_dtype(DType dtype) noexcept;
/// float64 for bools and integers, and otherwise `dtype`.
inline DType inexact_dtype(DType dtype) noexcept { return is_inexact(dtype) ? dtype : float64; }

void require_real(std::string_view op, DType dtype);
void require_integers(std::string_view op, std::string_view what, DType dtype);
void require_vector(std::string_view op, std::string_view what, const Array& x);

/// Runs a job whose sizes are set, on arrays that are laid out as it needs. If the job's loop is
/// empty, it does nothing.
void run(Job job, const Array& out, const Array* first, const Array* second = nullptr);

}  // namespace ndfuse

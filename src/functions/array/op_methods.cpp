// Reductions and scans by any associative op. Those that the engine has go to it. The others halve
// the axis again and again by elementwise ops, which is linear work on every device.
#include "ndfuse/op_methods.hpp"

#include "functions/array/common.hpp"
#include "ndfuse/sequences.hpp"
#include "primitives/promotion.hpp"

namespace ndfuse {
namespace {

Array combined(Op op, const Array& a, const Array& b) {
  return ndfuse::apply(op, std::array{Operand(a), Operand(b)});
}

/// The element that changes no other under `op`, if there is one. Throws unless `op` is
/// associative.
std::optional<Scalar> identity_of(std::string_view name, Op op) {
  switch (op) {
    case Op::add:
    case Op::logical_or:
    case Op::logical_xor:
    case Op::bitwise_or:
    case Op::bitwise_xor:
    case Op::gcd:
    case Op::hypot: return 0;
    case Op::multiply:
    case Op::logical_and: return 1;
    case Op::bitwise_and: return -1;
    case Op::logaddexp: return -infinity;
    case Op::maximum:
    case Op::minimum:
    case Op::fmax:
    case Op::fmin:
    case Op::lcm: return {};
    default: fail<ArgumentError>(name, ": ", checked_info(op, 2).name, " is not associative");
  }
}

Array as_operand_of(Op op, const Array& x) {
  return as_dtype(x, computing_dtype(op, std::array{Operand(x), Operand(x)}));
}

/// Reduces `axis` to length 1.
Array halved(Op op, Array x, std::size_t axis) {
  for (std::int64_t length = x.shape()[axis]; length > 1; length /= 2) {
    const std::int64_t half = length / 2;
    const Array next =
        combined(op, along(x, axis, slice(0, half)), along(x, axis, slice(half, 2 * half)));
    if (length % 2 != 0) along(next, axis, slice(0, 1)).update(op, along(x, axis, slice(-1, none)));
    x = next;
  }
  return x;
}

Array reduced_by_halves(Op op, const Array& given, const ReduceOptions& options) {
  const std::optional<Scalar> identity = identity_of("reduce", op);
  const std::size_t rank = given.shape().size();
  const Dims axes =
      options.axis.listed() ? normalize_axes("reduce", options.axis, rank) : axis_range(0, rank);
  Array x = as_operand_of(op, given);
  for (const std::int64_t axis : axes) {
    if (x.shape()[axis] > 0) {
      x = halved(op, std::move(x), axis);
      continue;
    }
    if (!identity) fail<ShapeError>("reduce: ", ops::row(op).info.name, " of no elements");
    Shape shape = x.shape();
    shape[axis] = 1;
    x = as_dtype(full(shape, *identity, {.device = x.device()}), x.dtype());
  }
  // One element alone must still give what `gcd` or `hypot` makes of it: its magnitude.
  x = op == Op::gcd || op == Op::hypot ? abs(x) : copy(x);
  return options.keepdims ? x : squeeze(x, axes);
}

/// The scan of Ladner and Fischer: that of the pairs gives every other result, and those the rest.
Array scanned(Op op, const Array& x, std::size_t axis) {
  const std::int64_t length = x.shape()[axis];
  if (length < 2) return copy(x);
  const auto part = [&](const Array& whole, const Slice& range) {
    return along(whole, axis, range);
  };
  const Array odd =
      scanned(op, combined(op, part(x, slice(0, length - 1, 2)), part(x, slice(1, none, 2))), axis);
  Array out = empty_like(x);
  part(out, slice(1, none, 2)).assign(odd);
  part(out, slice(0, 1)).assign(part(x, slice(0, 1)));
  part(out, slice(2, none, 2))
      .assign(combined(op, part(odd, slice(0, (length - 1) / 2)), part(x, slice(2, none, 2))));
  return out;
}

}  // namespace

Array reduce(Op op, const Array& x, const ReduceOptions& options) {
  return invoke("reduce", {x}, [&] {
    switch (op) {
      case Op::add: return sum(x, {.axis = options.axis, .keepdims = options.keepdims});
      case Op::multiply: return prod(x, {.axis = options.axis, .keepdims = options.keepdims});
      case Op::maximum: return max(x, options);
      case Op::minimum: return min(x, options);
      case Op::logical_and: return all(x, options);
      case Op::logical_or: return any(x, options);
      default: return reduced_by_halves(op, x, options);
    }
  });
}

Array accumulate(Op op, const Array& x, const FirstAxis& options) {
  return invoke("accumulate", {x}, [&] {
    identity_of("accumulate", op);
    const std::size_t axis = normalize_axis("accumulate", options.axis, x.shape().size());
    if (op == Op::add) return cumulative_sum(x, {options.axis});
    if (op == Op::multiply) return cumulative_prod(x, {options.axis});
    return scanned(op, as_operand_of(op, x), axis);
  });
}

Array apply_outer(Op op, const Array& x1, const Array& x2) {
  return invoke("apply_outer", {x1, x2}, [&] {
    return combined(op, expand_dims(x1, axis_range(x1.ndim(), x1.ndim() + x2.ndim())), x2);
  });
}

}  // namespace ndfuse

// The ways to apply a binary op other than element by element: along an axis, or to all pairs. They
// are NumPy's `ufunc.reduce`, `ufunc.accumulate` and `ufunc.outer`.

#pragma once

#include "ndfuse/reduction.hpp"

namespace ndfuse {

/// Combines the elements along the axes by `op`: `reduce(Op::gcd, x)` is the greatest common
/// divisor of them all. The order of the steps is not defined, so `op` must be associative and
/// commutative: `add`, `multiply`, a maximum or minimum, a logical or bitwise `and`, `or` or `xor`,
/// `gcd`, `lcm`, `hypot` or `logaddexp`. Any other throws `ArgumentError`. `add` and `multiply` are
/// `sum` and `prod`. An empty axis gives the identity of `op`, or throws `ShapeError` if it has
/// none.
NDFUSE_API Array reduce(Op op, const Array& x, const ReduceOptions& options = {});

/// Returns the running results of `op` along an axis: `accumulate(Op::maximum, x)` has the greatest
/// element so far. It takes the ops that `reduce` does, and throws `ArgumentError` for any other.
NDFUSE_API Array accumulate(Op op, const Array& x, const FirstAxis& options = {});

/// Returns `op` of every element of `x1` with every element of `x2`. The result has the axes of
/// `x1` and then those of `x2`. Throws `ArgumentError` unless `op` is binary.
NDFUSE_API Array apply_outer(Op op, const Array& x1, const Array& x2);

}  // namespace ndfuse

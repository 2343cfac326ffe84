// Joins each row of the op table to its scalar body in scalar/, so that a kernel can be a template
// over the op and the dtype.
#pragma once

#include "core/dtype.hpp"
#include "elementwise/scalar/bits.hpp"
#include "elementwise/scalar/cast.hpp"
#include "elementwise/scalar/random.hpp"
#include "elementwise/scalar/special.hpp"
#include "elementwise/table.hpp"

namespace ndfuse::ops {

/// `Body<op>::call` is the scalar body of `op`.
template <Op op>
struct Body;

#define NDFUSE_BODY(name, ...)                                                        \
  template <>                                                                         \
  struct Body<Op::name> {                                                             \
    [[gnu::always_inline]] static auto call(auto... x) { return scalar::name(x...); } \
  };
#define NDFUSE_UNARY NDFUSE_BODY
#define NDFUSE_BINARY NDFUSE_BODY
#define NDFUSE_IN(space, arity, name, ...) NDFUSE_BODY(name)
NDFUSE_BODY(where)
#include "ndfuse/op_table.inc"
#undef NDFUSE_BODY

/// Element `i` of `op` over arrays of `dtype`.
template <Op op, DType dtype>
[[gnu::always_inline]] inline auto apply_at(const void* a, const void* b, const void* c,
                                            std::int64_t i) {
  using T = Native<dtype>;
  using Result = Native<result_dtype(op, dtype)>;
  if constexpr (op == Op::where) {
    return Body<op>::call(static_cast<const std::uint8_t*>(a)[i], static_cast<const T*>(b)[i],
                          static_cast<const T*>(c)[i]);
  } else if constexpr (row(op).info.arity == 3) {
    return Body<op>::call(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i],
                          static_cast<const T*>(c)[i]);
  } else if constexpr (row(op).info.arity == 2) {
    return Result(Body<op>::call(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]));
  } else {
    return Result(Body<op>::call(static_cast<const T*>(a)[i]));
  }
}

/// Element `i` of an array of `from`, cast to `to`.
template <DType to, DType from>
[[gnu::always_inline]] inline Native<to> cast_at(const void* source, std::int64_t i) {
  const Native<from> x = static_cast<const Native<from>*>(source)[i];
  if constexpr (to == bool_) return scalar::is_nonzero(x);
  else return scalar::cast<Native<to>>(x);
}

}  // namespace ndfuse::ops

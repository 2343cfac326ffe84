// Whether a gradient is being taken through an array. Storage is *traced* while an open tape has a
// variable for it. That is a property of the data, not of the thread, and costs one load to ask.
#pragma once

#include <algorithm>

#include "primitives/array_state.hpp"

namespace ndfuse {
namespace autodiff {

bool has_open_tape(graph::Storage& storage);

/// While it is alive, this thread treats every array as a constant. The body of an op that has a
/// rule of its own runs so.
class Untraced : Noncopyable {
 public:
  explicit Untraced(bool is_on = true) noexcept
      : before_(std::exchange(thread_state().is_untraced, is_on)) {}
  ~Untraced() { thread_state().is_untraced = before_; }

 private:
  bool before_;
};

template <class Body>
auto untraced(const Body& body) {
  const Untraced scope;
  return body();
}

[[noreturn]] void fail_to_leave(std::string_view op);

}  // namespace autodiff

inline bool is_traced(const Array& x) {
  graph::Storage& storage = storage_of(x);
  return storage.may_be_traced.load(std::memory_order_relaxed) && autodiff::has_open_tape(storage);
}

inline bool is_traced(const Array* x) { return x != nullptr && is_traced(*x); }

inline bool is_traced(std::span<const Operand> operands) {
  return std::ranges::any_of(operands, [](const Operand& x) { return is_traced(x.array()); });
}

inline bool is_traced(std::span<const Array> arrays) {
  return std::ranges::any_of(arrays, [](const Array& x) { return is_traced(x); });
}

/// For an `op` that takes the values of `x` where no tape can follow them.
inline void require_untraced(std::string_view op, const Array& x) {
  if (is_traced(x)) autodiff::fail_to_leave(op);
}

}  // namespace ndfuse

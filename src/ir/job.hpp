#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/dtype.hpp"
#include "core/memory.hpp"

namespace ndfuse::ir {

/// Work that is no fused loop, on operands that are stored, contiguous and not empty. `out`
/// overlaps neither of the others. Offsets are int64, in elements, and in range. No result depends
/// on threads.
struct Job {
  enum class Kind : std::uint8_t {
    /// `out[i * inner + j] = first[second[i] + j]`, for `i` below `outer`.
    gather,
    /// `out[second[i] + j] = first[i * inner + j]`. Of equal offsets the last wins, and unequal
    /// ones are at least `inner` apart.
    scatter,
    /// The same, adding in the order of `i`.
    scatter_add,
    /// The `length` elements of `first` where the bools of `second` are true, or with no `first`,
    /// their positions.
    compress,
    /// Along the middle axis of (outer, length, inner). It takes no bools and no half floats.
    cumulative_sum,
    cumulative_prod,
    /// Each of `outer` rows of `length`, stably and with NaN last. With `reversed`, descending.
    /// This and the next two take real numbers; this one, no single bytes and no half floats.
    sort,
    argsort,
    /// Where each of the `outer` elements of `second` goes among the `length` of `first`. With
    /// `reversed`, after its equals.
    search,
    /// Unscaled transforms of `outer` rows of `length`; with `reversed`, inverse ones. `dtype` is
    /// the complex one.
    fft,
    /// The same from real rows to `length / 2 + 1` terms, or back, which destroys `first`.
    real_fft,
  };

  struct Operand {
    std::byte* data = nullptr;
    DeviceMemory* memory = nullptr;
    /// For the profiler.
    std::int64_t bytes = 0;

    template <class T>
    T* as() const noexcept {
      return reinterpret_cast<T*>(data);
    }
  };

  Kind kind;
  DType dtype;
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
  bool reversed = false;

  Operand out = {};
  Operand first = {};
  Operand second = {};
  Device device = {};
  /// As for a `Program`.
  bool touches_exposed = false;

  bool writes_in_place() const noexcept {
    return kind == Kind::scatter || kind == Kind::scatter_add;
  }

  std::string_view name() const noexcept {
    constexpr std::array names = {
        "gather", "scatter", "scatter_add", "compress", "cumulative_sum", "cumulative_prod",
        "sort",   "argsort", "search",      "fft",      "real_fft"};
    return names[static_cast<std::size_t>(kind)];
  }
};

}  // namespace ndfuse::ir

namespace ndfuse::devices {
using namespace ir;
}  // namespace ndfuse::devices

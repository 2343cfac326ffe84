// Loops of your own: a recurrence that runs as one generated loop, a function over tiles that fuses
// with the ops around it, and a parallel loop on the context's threads.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// What one step of a `scan` gives, and what the whole of it does.
struct ScanResult {
  /// The state that goes on to the next step. Each array keeps its shape and dtype.
  std::vector<Array> carry;
  /// The outputs. For the whole scan, each has the steps along a new first axis.
  std::vector<Array> ys;
};

/// One step of a `scan`: a function of the state and of one row of each input.
using ScanFunction =
    std::function<ScanResult(const std::vector<Array>& carry, const std::vector<Array>& xs)>;

/// Options of `scan`.
struct ScanOptions {
  /// The number of steps. It is needed only if there are no inputs.
  std::optional<std::int64_t> length = std::nullopt;
  /// If true, the steps go from the last row to the first. The outputs keep the inputs' order.
  bool reverse = false;
};

/// Runs `f` along the first axis of `xs`, from the state `init`, as JAX's `lax.scan` does. `f` must
/// depend only on its arguments and on arrays that it leaves unchanged. If it is elementwise, it is
/// called once and runs as one generated loop; otherwise it is called for each step, as it is under
/// a gradient. Throws `ShapeError` if the inputs differ in length or a step changes a shape, and
/// `DTypeError` if a step changes a dtype.
NDFUSE_API ScanResult scan(const ScanFunction& f, const std::vector<Array>& init,
                           const std::vector<Array>& xs, const ScanOptions& options = {});

/// `scan` for one array of state and one input. `f(carry, x)` returns the pair of the next state
/// and an output, and so does the whole.
template <class Function>
  requires std::is_invocable_r_v<std::pair<Array, Array>, const Function&, const Array&,
                                 const Array&>
std::pair<Array, Array> scan(const Function& f, const Array& init, const Array& xs,
                             const ScanOptions& options = {}) {
  const ScanFunction on_lists = [&](const std::vector<Array>& carry, const std::vector<Array>& x) {
    const std::pair<Array, Array> step = f(carry[0], x[0]);
    return ScanResult{{step.first}, {step.second}};
  };
  const ScanResult all = scan(on_lists, std::vector{init}, std::vector{xs}, options);
  return {all.carry[0], all.ys[0]};
}

namespace detail {

using TileFunction = std::function<void(void* out, const void* const* in, std::size_t count)>;

NDFUSE_API Array map_tiles(TileFunction function, DType dtype, std::span<const Array> operands);

}  // namespace detail

/// Returns a new array of `T`, each element of which `function` computes from the same element of
/// one to three `operands`. Those are broadcast together and cast to `T`. The result stays pending,
/// and fuses with the ops before and after it.
///
/// `function(out, in...)` gets a `std::span<T>` to fill, and a `std::span<const T>` of the same
/// length for each operand; `out` may be the memory of one of those. It is kept until the values
/// are needed. It is then called on pieces of any length, from several threads at once, and perhaps
/// more than once for an element. So it must be `noexcept`, have no side effect, and use no
/// `Array`. Throws `DeviceError` for an array on a GPU, and `GradientError` under a gradient.
template <Element T, class Function, std::derived_from<Array>... Arrays>
  requires(sizeof...(Arrays) >= 1 && sizeof...(Arrays) <= 3)
Array map_tiles(Function function, const Arrays&... operands) {
  const auto on_bytes = [own = std::move(function)](void* out, const void* const* in,
                                                    std::size_t count) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      const std::span<T> results(static_cast<T*>(out), count);
      const std::array given = {std::span<const T>(static_cast<const T*>(in[i]), count)...};
      static_assert(noexcept(own(results, given[i]...)), "declare the function noexcept");
      own(results, given[i]...);
    }(std::index_sequence_for<Arrays...>());
  };
  return detail::map_tiles(on_bytes, dtype_of<T>,
                           std::array<Array, sizeof...(Arrays)>{operands...});
}

/// Options of `parallel_for`.
struct ParallelOptions {
  /// How many items one call of the body gets, but for the last. The default makes about 64 calls.
  /// A cancellation is noticed between calls.
  std::optional<std::int64_t> grain = std::nullopt;
};

/// Calls `body(begin, end)` on ranges that together cover 0 up to `count`, on as many threads as
/// the context allows. The body runs in the caller's context, and may use arrays. If it throws, no
/// more ranges start, and the exception of the lowest range is thrown here. Throws `CancelledError`
/// if the context is cancelled.
NDFUSE_API void parallel_for(std::int64_t count,
                             const std::function<void(std::int64_t begin, std::int64_t end)>& body,
                             const ParallelOptions& options = {});

}  // namespace ndfuse

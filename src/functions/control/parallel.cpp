// `parallel_for`, on a `Team`, and `map_tiles`, which records a call of the application's.
#include <mutex>

#include "ndfuse/error.hpp"
#include "ndfuse/loops.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {

void parallel_for(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& body,
                  const ParallelOptions& options) {
  constexpr std::int64_t usual_calls = 64;
  if (count < 0 || options.grain.value_or(1) < 1)
    fail<ArgumentError>("parallel_for: count must be 0 or more, and grain 1 or more");
  if (count == 0) return;
  announce_long_work();
  const Context context = current_context();
  Interruption interruption(this_context());
  interruption.throw_if_cancelled();
  const std::int64_t grain = std::min(options.grain.value_or(ceil_div(count, usual_calls)), count);
  const auto wanted = std::min<std::int64_t>(ceil_div(count, grain), context.max_master_threads());
  const Team team({.interruption = &interruption}, static_cast<int>(wanted));
  std::mutex mutex;
  std::exception_ptr error;
  // Turns start in order, so no range below a failed one is left out.
  std::atomic<std::int64_t> failed_at = count;
  team.share(count, grain, [&](std::int64_t begin, std::int64_t end) {
    if (begin > failed_at) return;
    try {
      const ContextScope scope(context);
      body(begin, end);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (begin > failed_at) return;
      failed_at = begin;
      error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

Array detail::map_tiles(TileFunction function, DType dtype, std::span<const Array> operands) {
  const std::vector<Operand> listed(operands.begin(), operands.end());
  return invoke({"map_tiles", true}, listed, [&] {
    std::vector<Array> cast;
    for (const Array& x : operands) {
      require_on("map_tiles", x, Device{});
      require_untraced("map_tiles", x);
      ops::require_castable("map_tiles", x.dtype(), dtype);
      cast.push_back(as_dtype(x, dtype));
    }
    const TileCall call = {std::make_shared<const ir::TileFunction>(std::move(function))};
    return invoke(call, std::span<const Array>(cast));
  });
}

}  // namespace ndfuse

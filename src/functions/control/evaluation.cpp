// The application's control of when pending arrays are computed: `eval`, `explain` and `Deferred`.
// Each passes its work to src/graph.
#include "ndfuse/evaluation.hpp"

#include <exception>

#include "primitives/invoke.hpp"

namespace ndfuse {

void eval(std::span<const Array> arrays) {
  const ApiCall call("eval", arrays);
  ListedVector<graph::Ref> pending;
  for (const Array& x : arrays) {
    if (x.is_pending()) pending.emplace_back(storage_of(x));
  }
  graph::evaluate(pending);
  for (const Array& x : arrays)
    devices::backend_of(x.device()).wait_for(storage_of(x).buffer.device_memory());
}

std::string explain(const Array& x) {
  const ApiCall call("explain", x);
  return graph::explain(storage_of(x));
}

Deferred::Deferred() : exceptions_at_entry_(std::uncaught_exceptions()) { graph::begin_deferred(); }

Deferred::~Deferred() noexcept(false) {
  try {
    graph::end_deferred();
  } catch (const std::exception&) {
    // While another exception unwinds the stack, a second one would end the process.
    if (std::uncaught_exceptions() == exceptions_at_entry_) throw;
  }
}

}  // namespace ndfuse

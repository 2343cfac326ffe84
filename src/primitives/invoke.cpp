// The work of an `ApiCall` in a watched context: the trace of calls, the log of errors, and the
// check for NaN and infinity.
#include "primitives/invoke.hpp"

#include <cmath>
#include <exception>

#include "core/interruption.hpp"
#include "core/log.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/memory.hpp"

namespace ndfuse {
namespace {

/// The public calls that this thread is inside.
struct OpenCalls {
  int depth = 0;
  /// The exceptions that were unwinding as the outermost call began. More at its end mean it
  /// failed.
  int exceptions_at_entry = 0;
};

constinit thread_local OpenCalls open_calls;

/// Whether `result` has a NaN that no operand accounts for, or with `nan` false, such an infinity.
/// A NaN accounts for either, and an infinity for an infinity. If `elementwise`, an operand's
/// element accounts only for the elements that it broadcasts to.
bool makes(bool nan, const Array& result, std::span<const Operand> operands, bool elementwise) {
  const autodiff::Untraced scope;
  return static_cast<bool>(compound([&] {
    Array made = nan ? isnan(result) : isinf(result);
    for (const Operand& operand : operands) {
      if (const Array* x = operand.array()) {
        const Array innocent = on_device(nan ? !isnan(*x) : isfinite(*x), result.device());
        made = made & (elementwise ? innocent : all(innocent));
      } else {
        const double size = std::fabs(operand.scalar().real()) + std::fabs(operand.scalar().imag());
        made = made & (nan ? !std::isnan(size) : std::isfinite(size));
      }
    }
    return any(made);
  }));
}

}  // namespace

std::string ApiCall::describe(const Operand& operand) {
  const Array* const x = operand.array();
  if (x == nullptr) return to_string(operand.scalar());
  return text(x->dtype(), ' ', x->shape(),
              x->device() == Device{} ? "" : text(" on ", x->device()));
}

std::string ApiCall::describe(const Index& index) {
  const auto bound = [](std::optional<std::int64_t> given) {
    return given && *given != no_limit && *given > -no_limit ? text(*given) : "";
  };
  if (const auto* position = std::get_if<std::int64_t>(&index.entry())) return text(*position);
  if (const auto* range = std::get_if<Slice>(&index.entry()))
    return text(bound(range->start), ':', bound(range->stop),
                range->step == 1 ? "" : text(':', range->step));
  return std::holds_alternative<NewAxis>(index.entry()) ? "newaxis" : "...";
}

std::string ApiCall::describe(const Axes& axes) {
  const std::optional<Dims>& given = axes.listed();
  return given ? text("axes ", *given) : "all axes";
}

std::string ApiCall::describe(const std::string& path) { return quote(path, 4096); }

bool ApiCall::will_trace() { return open_calls.depth == 0 && logs(LogLevel::trace); }

void ApiCall::enter(std::string_view name, const std::string& arguments) {
  if (will_trace()) log(LogLevel::trace, text(name, '(', arguments, ')'));
  if (open_calls.depth == 0) {
    Interruption(this_context()).throw_if_cancelled();
    open_calls.exceptions_at_entry = std::uncaught_exceptions();
    note_error("");
  }
  ++open_calls.depth;
  entered_ = true;
}

void ApiCall::leave() noexcept {
  const bool failed = std::uncaught_exceptions() > open_calls.exceptions_at_entry;
  if (--open_calls.depth == 0 && failed && !last_error().empty() && logs(LogLevel::error)) {
    log(LogLevel::error, std::string(last_error()));
  }
}

bool ApiCall::wants_checks() {
  return open_calls.depth == 1 && this_context().is_on(Setting::stop_at_non_finite);
}

void ApiCall::check(const Function& function, const Array& result,
                    std::span<const Operand> operands) {
  const auto is_result = [&](const Operand& x) {
    return x.array() != nullptr && result.is(*x.array());
  };
  if (!is_inexact(result.dtype()) || std::ranges::any_of(operands, is_result)) return;
  for (const bool nan : {true, false}) {
    if (!makes(nan, result, operands, function.is_elementwise)) continue;
    fail<NonFiniteError>(function.name, " made ", nan ? "a NaN" : "an infinity", " from ",
                         describe(operands));
  }
}

}  // namespace ndfuse

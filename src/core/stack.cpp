// Turns return addresses into names and lines with cpptrace, and caches the text of each address.
#include "core/stack.hpp"

#include <cpptrace/cpptrace.hpp>
#include <cpptrace/utils.hpp>
#include <mutex>
#include <unordered_map>

#include "core/fork.hpp"
#include "core/text.hpp"

namespace ndfuse {
namespace {

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);

/// The function, file and line at `address`. It gives several lines if calls were inlined there.
std::string resolve(cpptrace::frame_ptr address) {
  std::string lines;
  for (const cpptrace::stacktrace_frame& frame : cpptrace::raw_trace{{address}}.resolve()) {
    lines += text(frame.symbol.empty() ? "?" : cpptrace::prettify_symbol(frame.symbol),
                  frame.line.has_value() ? " at " : " in ", frame.filename,
                  frame.line.has_value() ? text(':', frame.line.value()) : "", '\n');
  }
  return lines;
}

}  // namespace

// Addresses are resolved now and not when leaks are reported, because at exit cpptrace's own state
// is gone. Each address is resolved only once.
std::string describe_stack() {
  constexpr std::size_t deepest = 48;
  if (const auto describe = stack_describer.load()) {
    if (std::string described = describe(); !described.empty()) return described;
  }
  const cpptrace::raw_trace trace = cpptrace::generate_raw_trace(1, deepest);
  const std::scoped_lock lock(mutex);
  static auto* const resolved = new std::unordered_map<cpptrace::frame_ptr, std::string>;
  std::string lines;
  bool inside = true;
  for (const cpptrace::frame_ptr address : trace) {
    std::string& frame = (*resolved)[address];
    if (frame.empty()) frame = resolve(address);
    inside = inside && frame.find("/libndfuse.") != std::string::npos;
    if (inside) lines.clear();
    lines += frame;
  }
  return lines;
}

}  // namespace ndfuse

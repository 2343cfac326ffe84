// Appends records to the contexts' profiles, under one mutex, and tracks each thread's open scopes.
#include "core/profiler.hpp"

#include <unistd.h>

#include <chrono>
#include <mutex>

#include "core/fork.hpp"
#include "core/text.hpp"

namespace ndfuse {
namespace {

/// The longest that each list of a profile grows. Later records are only counted, as dropped.
constexpr std::size_t most_records = std::size_t{1} << 18U;

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
constinit thread_local const profiler::ScopePath* innermost = nullptr;

template <class Record, class Make>
void append(ContextState& context, std::vector<Record> Profile::* list, Make make) noexcept {
  for (ContextState* at = &context; at != nullptr; at = at->parent.get()) {
    if (!at->is_on(Setting::profiling)) continue;
    const std::scoped_lock lock(mutex);
    std::vector<Record>& records = at->profile.*list;
    const std::size_t before = records.size();
    try {
      if (before < most_records) records.push_back(make(*at));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it counts as dropped
    }
    if (records.size() == before) ++at->profile.dropped;
  }
}

}  // namespace

profiler::ScopePath profiler::this_scope() noexcept {
  return innermost != nullptr ? *innermost : nullptr;
}

double profiler::now() noexcept {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ProfileSpan profiler::span_since(double start, const ScopePath& scope) {
  const double seconds = now() - start;
  return {.scope = scope ? *scope : "", .thread = gettid(), .start = start, .seconds = seconds};
}

void profiler::record(ContextState& context, const ProfilePass& pass) noexcept {
  append(context, &Profile::passes, [&](ContextState& /*at*/) { return pass; });
}

void profiler::sample_memory(ContextState& context, Device device) noexcept {
  append(context, &Profile::memory, [&](ContextState& at) {
    return MemorySample{.time = now(), .device = device, .bytes = at.account(device).used()};
  });
}

profiler::ScopePath profiler::nested_scope(std::string_view name) {
  return std::make_shared<const std::string>(innermost != nullptr ? text(**innermost, '/', name)
                                                                  : text(name));
}

const profiler::ScopePath* profiler::exchange_scope(const ScopePath* scope) noexcept {
  return std::exchange(innermost, scope);
}

void profiler::record_scope(const ScopePath& scope, double start) noexcept {
  if (!anyone_watches()) return;
  append(this_context(), &Profile::scopes,
         [&](ContextState& /*at*/) { return span_since(start, scope); });
}

ProfileScope::ProfileScope(std::string_view name)
    : path_(profiler::nested_scope(name)),
      outer_(profiler::exchange_scope(&path_)),
      start_(profiler::now()) {}

ProfileScope::~ProfileScope() {
  profiler::exchange_scope(outer_);
  profiler::record_scope(path_, start_);
}

Profile Context::profile() const {
  const std::scoped_lock lock(mutex);
  return state_->profile;
}

void Context::reset_profile() {
  const std::scoped_lock lock(mutex);
  state_->profile = {};
}

}  // namespace ndfuse

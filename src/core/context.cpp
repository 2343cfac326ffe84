#include "core/context.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constexpr int most_threads = 1024;

constinit thread_local ContextState* selected_context = nullptr;

int available_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, most_threads);
}

Account& account_of(ContextState& context, Device device) {
  if (device != Device{}) fail<DeviceError>("device ", device, " is not available");
  return context.host;
}

}  // namespace

ContextState& root_context() {
  // Never destroyed: arrays with static lifetime may be freed after every other static.
  static ContextState* const root = [] {
    auto* state = new ContextState;
    state->fusion = 1;
    state->max_threads = available_processors();
    return state;
  }();
  return *root;
}

ContextState& this_context() {
  return selected_context != nullptr ? *selected_context : root_context();
}

std::shared_ptr<ContextState> ContextState::share() {
  return parent ? shared_from_this() : std::shared_ptr<ContextState>(parent, this);
}

bool ContextState::fuses() const noexcept {
  const ContextState* context = this;
  while (context->fusion == inherited) context = context->parent.get();
  return context->fusion != 0;
}

int ContextState::thread_cap() const noexcept {
  int cap = most_threads;
  for (const ContextState* context = this; context != nullptr; context = context->parent.get()) {
    const int own = context->max_threads;
    if (own != inherited) cap = std::min(cap, own);
  }
  return cap;
}

Context::Context(std::shared_ptr<ContextState> state) noexcept : state_(std::move(state)) {}

Context::Context() : Context(Context(root_context().share()).child()) {}

Context Context::child() const {
  auto state = std::make_shared<ContextState>();
  state->parent = state_;
  return Context(std::move(state));
}

bool Context::fusion() const { return state_->fuses(); }

void Context::set_fusion(bool on) { state_->fusion = on ? 1 : 0; }

int Context::max_threads() const { return state_->thread_cap(); }

void Context::set_max_threads(int count) {
  if (count < 1 || count > most_threads) {
    fail<ArgumentError>("max_threads must be from 1 to ", most_threads, ", not ", count);
  }
  state_->max_threads = count;
}

MemoryLimit Context::max_primary_memory() const {
  const std::int64_t limit = state_->host.limit;
  return limit == no_limit ? std::nullopt : MemoryLimit(limit);
}

void Context::set_max_primary_memory(MemoryLimit limit) {
  if (limit && *limit < 0) fail<ArgumentError>("max_primary_memory cannot be negative: ", *limit);
  state_->host.limit = limit.value_or(no_limit);
  fit_pool_to_limit();
}

std::int64_t Context::device_counter(Device device) const {
  return account_of(*state_, device).used;
}

std::int64_t Context::device_peak(Device device) const { return account_of(*state_, device).peak; }

void Context::reset_device_peak(Device device) {
  Account& account = account_of(*state_, device);
  account.peak = account.used.load();
}

Context current_context() { return detail::ContextAccess::handle(this_context()); }

ContextScope::ContextScope(const Context& context)
    : selected_(detail::ContextAccess::state(context)),
      previous_(std::exchange(selected_context, selected_.get())) {}

ContextScope::~ContextScope() { selected_context = previous_; }

}  // namespace ndfuse

// The tree of contexts: how settings are inherited, and which context each thread has selected.
#include "core/context.hpp"

#include <algorithm>
#include <utility>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "core/variables.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

constinit std::atomic<int> detail::watching_contexts = 0;

constinit Lazy<ContextState> detail::root;

ContextState& detail::make_root() {
  return *root.get([] {
    auto state = std::make_unique<ContextState>();
    read_variables(*state);
    return state.release();
  });
}

ContextState::ContextState(std::shared_ptr<ContextState> outer) noexcept
    : parent(std::move(outer)) {
  for (std::size_t i = 0; i < settings.size(); ++i) {
    values_[i].store(parent ? inherited : settings[i].initial, std::memory_order_relaxed);
  }
}

ContextState::~ContextState() {
  if (watches_) --watching_contexts;
  delete gpu_state.load();
}

bool ContextState::is_within(const ContextState* ancestor) const noexcept {
  const ContextState* context = this;
  while (context != nullptr && context != ancestor) context = context->parent.get();
  return context != nullptr;
}

std::int64_t ContextState::least(Setting setting) const noexcept {
  std::int64_t found = settings[index_of(setting)].highest;
  for (const ContextState* context = this; context != nullptr; context = context->parent.get()) {
    const std::int64_t own = context->values_[index_of(setting)];
    if (own != inherited) found = std::min(found, own);
  }
  return found;
}

void ContextState::set(Setting setting, std::int64_t value) {
  const SettingInfo& info = settings[index_of(setting)];
  if (info.kind == SettingInfo::Kind::count && (value < 1 || value > info.highest)) {
    fail<ArgumentError>(info.name, " must be ",
                        info.highest == no_limit ? "at least 1" : text("from 1 to ", info.highest),
                        ", not ", value);
  }
  values_[index_of(setting)] = value;
  refresh_watch();
}

bool ContextState::finishes_each_op() const noexcept {
  return anyone_watches() && (is_on(Setting::debug) || is_on(Setting::stop_at_non_finite));
}

bool ContextState::fuses() const noexcept { return is_on(Setting::fusion) && !finishes_each_op(); }

Account& ContextState::account(Device device) {
  if (device == Device{}) return host;
  if (device.kind != DeviceKind::cuda || device.index < 0 || device.index >= most_gpus) {
    fail<DeviceError>("there is no device ", device, ": GPUs are numbered from 0 to ",
                      most_gpus - 1);
  }
  return gpus[device.index];
}

bool ContextState::is_watched() const noexcept {
  const ContextState* context = this;
  while (context != nullptr && !context->watches_) context = context->parent.get();
  return context != nullptr;
}

void ContextState::refresh_watch() noexcept {
  const auto should_watch = [&] {
    return cancels_requested != cancels_delivered ||
           std::any_of(values_.begin() + index_of(Setting::log_level), values_.end(),
                       [](const auto& value) { return value > 0; });
  };
  // Another thread may change a switch between the look and the store.
  for (bool now = should_watch(); watches_ != now; now = should_watch()) {
    if (watches_.exchange(now) != now) watching_contexts += now ? 1 : -1;
  }
}

Context::Context(std::shared_ptr<ContextState> state) noexcept : state_(std::move(state)) {}

Context::Context() : Context(std::make_shared<ContextState>(this_context().share())) {}

Context Context::child() const { return Context(std::make_shared<ContextState>(state_)); }

Context current_context() { return detail::ContextAccess::handle(this_context()); }

ContextScope::ContextScope(const Context& context)
    : selected_(detail::ContextAccess::state(context)),
      previous_(std::exchange(thread_state().context, selected_.get())) {}

ContextScope::~ContextScope() { thread_state().context = previous_; }

}  // namespace ndfuse

// The C functions for contexts, their settings and memory accounts, and deferred scopes.
#include <forward_list>

#include "capi/call.hpp"
#include "capi/handles.hpp"
#include "graph/deferral.hpp"
#include "ndfuse/context.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

/// The contexts that this thread has entered. The innermost is first, so it is the first to be left
/// if the thread ends.
thread_local std::forward_list<ContextScope> scopes;
thread_local std::forward_list<ProfileScope> profile_scopes;
thread_local std::int64_t deferred_depth = 0;

MemoryLimit limit_of(std::int64_t bytes) {
  return bytes == NDF_NO_LIMIT ? none : MemoryLimit(bytes);
}

template <class Value>
Value setting_from(std::int64_t value) {
  if constexpr (std::same_as<Value, LimitLike>) return limit_of(value);
  else if constexpr (std::same_as<Value, LogLevel>)
    return choice<LogLevel>("log level", value, 0, 2);
  else return choice<Value>("value of this setting", value, 0, std::numeric_limits<Value>::max());
}

/// A setting of `Context`, read and written as the int64 that C uses for all of them.
struct Setting {
  std::int64_t (*get)(const Context&);
  void (*set)(Context&, std::int64_t);
};

template <class Value>
void call_setter(Context& context, void (Context::*setter)(Value), std::int64_t value) {
  (context.*setter)(setting_from<Value>(value));
}

template <auto getter, auto setter>
constexpr Setting accessors = {
    [](const Context& context) -> std::int64_t {
      const auto value = (context.*getter)();
      if constexpr (requires { value.has_value(); }) return value.value_or(NDF_NO_LIMIT);
      else return static_cast<std::int64_t>(value);
    },
    [](Context& context, std::int64_t value) { call_setter(context, setter, value); }};

const Setting& setting_of(ndf_setting setting) {
#define NDFUSE_SETTING(name) accessors<&Context::name, &Context::set_##name>
  // In the order of the `ndf_setting` constants, which start at 1.
  static constexpr std::array settings = {NDFUSE_SETTING(max_primary_memory),
                                          NDFUSE_SETTING(max_special_memory),
                                          NDFUSE_SETTING(max_device_memory),
                                          NDFUSE_SETTING(max_threads),
                                          NDFUSE_SETTING(max_master_threads),
                                          NDFUSE_SETTING(elementwise_threshold),
                                          NDFUSE_SETTING(tad_threshold),
                                          NDFUSE_SETTING(fusion),
                                          NDFUSE_SETTING(helpers),
                                          NDFUSE_SETTING(allow_tf32),
                                          NDFUSE_SETTING(verbose),
                                          NDFUSE_SETTING(debug),
                                          NDFUSE_SETTING(stop_at_non_finite),
                                          NDFUSE_SETTING(profiling),
                                          NDFUSE_SETTING(detect_leaks),
                                          NDFUSE_SETTING(log_level),
                                          NDFUSE_SETTING(codegen)};
#undef NDFUSE_SETTING
  return settings[choice("ndf_setting", setting, 1, settings.size())];
}

}  // namespace

void ndf_context_free(ndf_context* context) { delete context; }

ndf_status ndf_env(ndf_context** out) {
  return make(out, []() -> Context { return env(); });
}

ndf_status ndf_context_current(ndf_context** out) { return make(out, current_context); }

ndf_status ndf_context_child(const ndf_context* parent, ndf_context** out) {
  return make(out, [&] { return value_of(parent).child(); });
}

ndf_status ndf_context_enter(const ndf_context* context) {
  return run([&] { scopes.emplace_front(value_of(context)); });
}

ndf_status ndf_context_exit() {
  return run([] {
    if (scopes.empty()) fail<ArgumentError>("ndf_context_exit: this thread has entered no context");
    scopes.pop_front();
  });
}

ndf_status ndf_deferred_enter() {
  return run([] {
    graph::begin_deferred();
    ++deferred_depth;
  });
}

ndf_status ndf_deferred_exit() {
  return run([] {
    if (deferred_depth == 0)
      fail<ArgumentError>("ndf_deferred_exit: this thread has entered no scope");
    --deferred_depth;
    graph::end_deferred();
  });
}

ndf_status ndf_profile_scope_enter(const char* name) {
  return run([&] { profile_scopes.emplace_front(present(name)); });
}

ndf_status ndf_profile_scope_exit() {
  return run([] {
    if (profile_scopes.empty())
      fail<ArgumentError>("ndf_profile_scope_exit: this thread has entered no scope");
    profile_scopes.pop_front();
  });
}

ndf_status ndf_context_cancel(ndf_context* context) {
  return run([&] { value_of(context).cancel(); });
}

ndf_status ndf_context_set(ndf_context* context, ndf_setting setting, int64_t value) {
  return run([&] { setting_of(setting).set(value_of(context), value); });
}

ndf_status ndf_context_get(const ndf_context* context, ndf_setting setting, int64_t* value) {
  return run([&] { *present(value) = setting_of(setting).get(value_of(context)); });
}

ndf_status ndf_context_set_default_device(ndf_context* context, const char* device) {
  return run([&] { value_of(context).set_default_device(parse_device(present(device))); });
}

ndf_status ndf_context_default_device(const ndf_context* context, const char** device) {
  return make_text(device, [&] { return to_string(value_of(context).default_device()); });
}

ndf_status ndf_context_set_device_limit(ndf_context* context, const char* device, int64_t limit) {
  return run(
      [&] { value_of(context).set_device_limit(parse_device(present(device)), limit_of(limit)); });
}

ndf_status ndf_context_memory(const ndf_context* context, const char* device,
                              ndf_memory_info* info) {
  return run([&] {
    const Context& own = value_of(context);
    const Device place = parse_device(present(device));
    write_fields(info, {0, own.device_counter(place), own.device_peak(place),
                        own.device_limit(place).value_or(NDF_NO_LIMIT)});
  });
}

ndf_status ndf_context_reset_device_peak(ndf_context* context, const char* device) {
  return run([&] { value_of(context).reset_device_peak(parse_device(present(device))); });
}

ndf_status ndf_context_profile(const ndf_context* context, const char** table) {
  return make_text(table, [&] { return to_string(value_of(context).profile()); });
}

ndf_status ndf_context_leak_report(const ndf_context* context, const char** text) {
  return make_text(text, [&] { return value_of(context).leak_report(); });
}

ndf_status ndf_trim() {
  return run([] { env().trim(); });
}

ndf_status ndf_set_log_sink(void (*sink)(int32_t level, const char* message, void* user),
                            void* user) {
  return run([&] {
    if (sink == nullptr) return env().set_log_sink({});
    env().set_log_sink([sink, user](LogLevel level, std::string_view message) {
      sink(static_cast<int32_t>(level), std::string(message).c_str(), user);
    });
  });
}

// The public getters and setters of a context's settings.
#include "core/context.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {

bool Context::fusion() const { return state_->is_on(Setting::fusion); }
void Context::set_fusion(bool on) { state_->set(Setting::fusion, on ? 1 : 0); }

bool Context::log_fallbacks() const { return state_->is_on(Setting::log_fallbacks); }
void Context::set_log_fallbacks(bool on) { state_->set(Setting::log_fallbacks, on ? 1 : 0); }

bool Context::codegen() const { return state_->is_on(Setting::codegen); }
void Context::set_codegen(bool on) { state_->set(Setting::codegen, on ? 1 : 0); }

bool Context::helpers() const { return state_->is_on(Setting::helpers); }
void Context::set_helpers(bool on) { state_->set(Setting::helpers, on ? 1 : 0); }

bool Context::allow_tf32() const { return state_->is_on(Setting::allow_tf32); }
void Context::set_allow_tf32(bool on) { state_->set(Setting::allow_tf32, on ? 1 : 0); }

bool Context::verbose() const { return state_->is_on(Setting::verbose); }
void Context::set_verbose(bool on) { state_->set(Setting::verbose, on ? 1 : 0); }

bool Context::debug() const { return state_->is_on(Setting::debug); }
void Context::set_debug(bool on) { state_->set(Setting::debug, on ? 1 : 0); }

bool Context::stop_at_non_finite() const { return state_->is_on(Setting::stop_at_non_finite); }
void Context::set_stop_at_non_finite(bool on) {
  state_->set(Setting::stop_at_non_finite, on ? 1 : 0);
}

bool Context::profiling() const { return state_->is_on(Setting::profiling); }
void Context::set_profiling(bool on) { state_->set(Setting::profiling, on ? 1 : 0); }

bool Context::detect_leaks() const { return state_->is_on(Setting::detect_leaks); }
void Context::set_detect_leaks(bool on) { state_->set(Setting::detect_leaks, on ? 1 : 0); }

Device Context::default_device() const { return state_->default_device(); }

void Context::set_default_device(Device device) {
  // This throws if no such device can exist.
  state_->account(device);
  state_->set(Setting::default_device, device == Device{} ? 0 : device.index + 1);
}

int Context::max_threads() const { return state_->thread_cap(); }
void Context::set_max_threads(int count) { state_->set(Setting::max_threads, count); }

int Context::max_master_threads() const {
  return std::min(max_threads(), static_cast<int>(state_->least(Setting::max_master_threads)));
}
void Context::set_max_master_threads(int count) { state_->set(Setting::max_master_threads, count); }

std::int64_t Context::elementwise_threshold() const {
  return state_->get(Setting::elementwise_threshold);
}
void Context::set_elementwise_threshold(std::int64_t elements) {
  state_->set(Setting::elementwise_threshold, elements);
}

std::int64_t Context::tad_threshold() const { return state_->get(Setting::tad_threshold); }
void Context::set_tad_threshold(std::int64_t sub_arrays) {
  state_->set(Setting::tad_threshold, sub_arrays);
}

LogLevel Context::log_level() const {
  return static_cast<LogLevel>(state_->get(Setting::log_level));
}

void Context::set_log_level(LogLevel level) {
  if (level > LogLevel::trace)
    fail<ArgumentError>("there is no log level ", static_cast<int>(level));
  state_->set(Setting::log_level, static_cast<std::int64_t>(level));
}

}  // namespace ndfuse

// The public getters and setters of a context's memory limits and counters, and the parsing of
// sizes such as "512M".
#include <charconv>
#include <cmath>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

/// The bytes in a lower-case unit, or 0 if it is unknown. "kb" is 1000; "k", "ki" and "kib" are
/// 1024.
double bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = std::string_view("kmgt").find(unit[0]);
  if (prefix == std::string_view::npos) return 0;
  unit.remove_prefix(1);
  if (!unit.empty() && unit != "b" && unit != "i" && unit != "ib") return 0;
  return std::pow(unit == "b" ? 1000 : 1024, prefix + 1);
}

Account& group_account(ContextState& context, MemoryGroup group) {
  return group == MemoryGroup::host ? context.host : context.all_gpus;
}

}  // namespace

MemoryLimit parse_limit(std::string_view size) {
  const std::string word = lower_case(trimmed(size));
  if (word == "none") return std::nullopt;
  double number = -1;
  const char* end = word.data() + word.size();
  const char* rest = std::from_chars(word.data(), end, number).ptr;
  const double unit = bytes_in(trimmed({rest, end}));
  const bool whole = unit > 1 || number == std::floor(number);
  if (unit == 0 || !whole || std::isnan(number) || number < 0 || number * unit >= 0x1p63) {
    fail<ArgumentError>(quote(size),
                        R"( is not a size such as "4096", "512M" or "4GiB", or "none")");
  }
  return std::llround(number * unit);
}

MemoryGroup parse_memory_group(std::string_view name) {
  const std::string word = lower_case(name);
  if (word != "host" && word != "cuda") {
    fail<ArgumentError>(R"(a memory group is "host" or "cuda", not )", quote(name));
  }
  return word == "host" ? MemoryGroup::host : MemoryGroup::cuda;
}

std::int64_t checked_limit(LimitLike limit) {
  const std::int64_t bytes = limit.bytes().value_or(no_limit);
  if (bytes < 0)
    fail<ArgumentError>("a memory limit cannot be negative: ", bytes, "; none lifts it");
  return bytes;
}

void limit_each_gpu(ContextState& context, std::int64_t bytes) noexcept {
  context.each_gpu_limit = bytes;
  for (Account& gpu : context.gpus) gpu.limit = bytes;
}

MemoryLimit Context::max_primary_memory() const { return group_limit(MemoryGroup::host); }
void Context::set_max_primary_memory(LimitLike limit) { set_group_limit(MemoryGroup::host, limit); }

MemoryLimit Context::max_special_memory() const { return group_limit(MemoryGroup::cuda); }
void Context::set_max_special_memory(LimitLike limit) { set_group_limit(MemoryGroup::cuda, limit); }

MemoryLimit Context::max_device_memory() const { return as_limit(state_->each_gpu_limit); }
void Context::set_max_device_memory(LimitLike limit) {
  limit_each_gpu(*state_, checked_limit(limit));
}

MemoryLimit Context::group_limit(MemoryGroup group) const {
  return as_limit(group_account(*state_, group).limit);
}

void Context::set_group_limit(MemoryGroup group, LimitLike limit) {
  group_account(*state_, group).limit = checked_limit(limit);
  fit_pool();
}

MemoryLimit Context::device_limit(Device device) const {
  return as_limit(state_->account(device).limit);
}

void Context::set_device_limit(Device device, LimitLike limit) {
  state_->account(device).limit = checked_limit(limit);
  fit_pool();
}

std::int64_t Context::device_counter(Device device) const { return state_->account(device).used(); }

std::int64_t Context::device_peak(Device device) const { return state_->account(device).peak(); }

void Context::reset_device_peak(Device device) { state_->account(device).reset_peak(); }

}  // namespace ndfuse

// Parses the environment variables. A setting's variable is named after its row in settings.hpp.
#include "core/variables.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "core/machine.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

/// Calls `use(value)` if the variable is set, and adds the variable's name to any error.
template <class Use>
void with_variable(const char* name, Use use) {
  try {
    if (const auto value = variable(name)) use(*value);
  } catch (const Error& error) {
    fail<ArgumentError>("the variable ", name, " is wrong: ", error.what());
  }
}

bool parse_flag(std::string_view value) {
  const std::string word = lower_case(value);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  fail<ArgumentError>(quote(value), " is not 1, true, on or yes, nor 0, false, off or no");
}

std::int64_t parse_count(std::string_view value) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  if (error != std::errc{} || end != value.data() + value.size()) {
    fail<ArgumentError>(quote(value), " is not a whole number");
  }
  return count;
}

/// Schedulers such as joblib and Dask set OMP_NUM_THREADS to keep a worker's libraries to its share
/// of the machine. It may list a count for each level of nesting, of which the first is used. The
/// variable is not ndfuse's own, so a bad value is ignored.
std::int64_t default_threads() {
  const std::string_view listed = variable("OMP_NUM_THREADS").value_or("");
  std::int64_t count = 0;
  std::from_chars(std::to_address(listed.begin()), std::to_address(listed.end()), count);
  return std::min<std::int64_t>(count > 0 ? count : available_processors(), most_threads);
}

void apply(ContextState& root, Setting setting, std::string_view value) {
  Context handle = detail::ContextAccess::handle(root);
  switch (settings[index_of(setting)].kind) {
    case SettingInfo::Kind::flag: return root.set(setting, parse_flag(value) ? 1 : 0);
    case SettingInfo::Kind::count: return root.set(setting, parse_count(value));
    case SettingInfo::Kind::level: return handle.set_log_level(parse_log_level(value));
    case SettingInfo::Kind::device:
      return handle.set_default_device(parse_device(lower_case(value)));
  }
}

}  // namespace

std::optional<std::string_view> variable(const char* name) {
  const char* raw = std::getenv(name);
  const std::string_view value = trimmed(raw != nullptr ? raw : "");
  return value.empty() ? std::nullopt : std::optional(value);
}

std::int64_t size_variable(const char* name, std::int64_t fallback) {
  with_variable(name, [&](std::string_view size) { fallback = checked_limit(size); });
  return fallback;
}

void read_variables(ContextState& root) {
  root.set(Setting::max_threads, default_threads());
  for (std::size_t i = 0; i < settings.size(); ++i) {
    std::string name = text("ndfuse_", settings[i].name);
    std::ranges::transform(name, name.begin(), [](char c) { return std::toupper(c); });
    with_variable(name.c_str(),
                  [&](std::string_view value) { apply(root, static_cast<Setting>(i), value); });
  }
  root.host.limit = size_variable("NDFUSE_MAX_PRIMARY_MEMORY", no_limit);
  root.all_gpus.limit = size_variable("NDFUSE_MAX_SPECIAL_MEMORY", no_limit);
  limit_each_gpu(root, size_variable("NDFUSE_MAX_DEVICE_MEMORY", no_limit));
  is_pool_cap_chosen = variable("NDFUSE_MAX_POOL_MEMORY").has_value();
  pool_cap = size_variable("NDFUSE_MAX_POOL_MEMORY",
                           std::min(available_memory() / 8, std::int64_t{2} << 30U));
}

}  // namespace ndfuse

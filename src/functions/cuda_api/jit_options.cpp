// `JitOptions`: the table of the driver's JIT options, and the checks of their values. module.cpp
// passes them to the driver, and compile.cpp to the linker.
#include "ndfuse/jit_options.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/text.hpp"
#include "functions/cuda_api/jit_report.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::cuda {
namespace {

/// The type of an option's value, in the order of the alternatives of `JitValue`.
enum class Type : std::uint8_t { flag, integer, real, bytes };

struct Row {
  JitOption option;
  std::string_view name;
  Type type;
  std::int64_t highest;
};

constexpr std::int64_t any_count = std::numeric_limits<int>::max();
constexpr std::int64_t largest_log = std::int64_t{64} << 20U;

#define NDFUSE_ROW(name, driver_name, type, highest)                          \
  [] {                                                                        \
    static_assert(static_cast<int>(JitOption::name) == CU_JIT_##driver_name); \
    return Row{JitOption::name, #name, Type::type, highest};                  \
  }()
constexpr std::array rows = {
    NDFUSE_ROW(max_registers, MAX_REGISTERS, integer, 255),
    NDFUSE_ROW(threads_per_block, THREADS_PER_BLOCK, integer, 1024),
    NDFUSE_ROW(wall_time, WALL_TIME, real, any_count),
    NDFUSE_ROW(info_log_buffer, INFO_LOG_BUFFER, bytes, largest_log),
    NDFUSE_ROW(error_log_buffer, ERROR_LOG_BUFFER, bytes, largest_log),
    NDFUSE_ROW(optimization_level, OPTIMIZATION_LEVEL, integer, 4),
    NDFUSE_ROW(target_from_context, TARGET_FROM_CUCONTEXT, flag, 1),
    NDFUSE_ROW(target, TARGET, integer, any_count),
    NDFUSE_ROW(fallback_strategy, FALLBACK_STRATEGY, integer, 1),
    NDFUSE_ROW(generate_debug_info, GENERATE_DEBUG_INFO, flag, 1),
    NDFUSE_ROW(log_verbose, LOG_VERBOSE, flag, 1),
    NDFUSE_ROW(generate_line_info, GENERATE_LINE_INFO, flag, 1),
    NDFUSE_ROW(cache_mode, CACHE_MODE, integer, 2),
    NDFUSE_ROW(position_independent_code, POSITION_INDEPENDENT_CODE, flag, 1),
    NDFUSE_ROW(min_cta_per_sm, MIN_CTA_PER_SM, integer, any_count),
    NDFUSE_ROW(max_threads_per_block, MAX_THREADS_PER_BLOCK, integer, 1024),
    NDFUSE_ROW(override_directive_values, OVERRIDE_DIRECTIVE_VALUES, flag, 1),
    NDFUSE_ROW(split_compile, SPLIT_COMPILE, integer, any_count),
};
#undef NDFUSE_ROW

const Row& row_of(JitOption option) {
  const auto* found = std::ranges::find(rows, option, &Row::option);
  if (found == rows.end()) fail<ArgumentError>("there is no JIT option ", static_cast<int>(option));
  return *found;
}

/// Checks `value`, and gives it the option's type. An integer may stand for any type: for a log
/// buffer, it is the size.
JitValue converted(const Row& row, JitValue value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    if (*number < 0 || *number > row.highest) {
      fail<ArgumentError>(row.name, " must be from 0 to ", row.highest, ", not ", *number);
    }
    if (row.type == Type::flag) return *number != 0;
    if (row.type == Type::real) return static_cast<double>(*number);
    if (row.type == Type::bytes) return Bytes(*number);
  }
  constexpr std::array type_names = {"a flag", "an integer", "a float", "bytes"};
  const auto wanted = static_cast<std::size_t>(row.type);
  if (value.index() != wanted) {
    fail<DTypeError>(row.name, " takes ", type_names.at(wanted), ", not ",
                     type_names.at(value.index()));
  }
  return value;
}

}  // namespace

std::string to_string(JitOption option) { return std::string(row_of(option).name); }

JitOption parse_jit_option(std::string_view name) {
  std::string word = lower_case(name);
  if (word.starts_with("cu_jit_")) word.erase(0, 7);
  if (word == "target_from_cucontext") return JitOption::target_from_context;
  const auto* found = std::ranges::find(rows, word, &Row::name);
  if (found == rows.end()) fail<ArgumentError>("no JIT option is named ", quote(name));
  return found->option;
}

JitOptions& JitOptions::set(JitOption option, JitValue value) {
  value = converted(row_of(option), std::move(value));
  if ((option == JitOption::target && get(JitOption::threads_per_block)) ||
      (option == JitOption::threads_per_block && get(JitOption::target))) {
    fail<ArgumentError>("the JIT options target and threads_per_block exclude each other");
  }
  const auto found = std::ranges::find(entries_, option, &std::pair<JitOption, JitValue>::first);
  if (found != entries_.end()) found->second = std::move(value);
  else entries_.emplace_back(option, std::move(value));
  return *this;
}

std::optional<JitValue> JitOptions::get(JitOption option) const {
  for (const auto& [key, value] : entries_) {
    if (key == option) return value;
  }
  return std::nullopt;
}

bool JitOptions::remove(JitOption option) {
  return std::erase_if(entries_, [&](const auto& entry) { return entry.first == option; }) != 0;
}

std::vector<JitOption> JitOptions::keys() const {
  std::vector<JitOption> found(entries_.size());
  std::ranges::transform(entries_, found.begin(), &std::pair<JitOption, JitValue>::first);
  return found;
}

std::string to_string(const JitOptions& options) {
  const auto show = []<class T>(const T& value) {
    if constexpr (std::same_as<T, Bytes>) return text(value.size(), " bytes");
    else return lower_case(ndfuse::to_string(Scalar(value)));
  };
  std::string listed;
  for (const JitOption option : options.keys()) {
    listed += text(listed.empty() ? "" : ", ", to_string(option), '=',
                   std::visit(show, options.get(option).value_or(false)));
  }
  return listed;
}

void JitReport::write_to(JitOptions& options) const {
  options.info_log_ = info_log;
  options.error_log_ = error_log;
  options.wall_time_ = milliseconds;
  for (auto& [option, value] : options.entries_) {
    if (option == JitOption::wall_time) value = milliseconds;
    Bytes* const buffer = std::get_if<Bytes>(&value);
    if (buffer == nullptr || buffer->empty()) continue;
    std::ranges::fill(*buffer, std::byte{0});
    (option == JitOption::info_log_buffer ? info_log : error_log)
        .copy(reinterpret_cast<char*>(buffer->data()), buffer->size() - 1);
  }
}

}  // namespace ndfuse::cuda

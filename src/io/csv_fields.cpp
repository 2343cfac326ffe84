#include "io/csv_fields.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/text.hpp"

namespace ndfuse::io {
namespace {

using Kind = Field::Kind;

constexpr std::string_view blanks = " \t";

bool parse_number(std::string_view source, char decimal, double& value) {
  const fast_float::parse_options options(
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus, decimal);
  const char* end = source.end();
  const auto parsed = fast_float::from_chars_advanced(source.begin(), end, value, options);
  return parsed.ptr == end && parsed.ec != std::errc::invalid_argument;
}

bool could_group_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0';
}

bool means_missing(std::string_view source) {
  constexpr std::array<std::string_view, 5> words = {"na", "n/a", "#n/a", "null", "none"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == source.size() && word == lower_case(source);
  });
}

Field classify(std::string_view source) {
  source = trimmed(source);
  if (source.size() >= 2 && source.front() == '"' && source.back() == '"') {
    source = trimmed(source.substr(1, source.size() - 2));
  }
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  double value = 0;
  if (source.empty()) return {source, Kind::blank, nan};
  if (parse_number(source, '.', value)) {
    return {source, source.find('.') != std::string_view::npos ? Kind::point_number : Kind::number,
            value};
  }
  if (parse_number(source, ',', value)) {
    return {source, could_group_thousands(source) ? Kind::unclear_number : Kind::comma_number,
            value};
  }
  return {source, means_missing(source) ? Kind::missing : Kind::text, nan};
}

}  // namespace

void split_fields(std::string_view line, char delimiter, Fields& fields) {
  fields.clear();
  if (delimiter == ' ') line = trimmed(line);
  std::size_t begin = 0;
  bool in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') in_quotes = !in_quotes;
    if (in_quotes || (line[at] != delimiter && (delimiter != ' ' || line[at] != '\t'))) continue;
    fields.push_back(classify(line.substr(begin, at - begin)));
    if (delimiter == ' ') at = line.find_first_not_of(blanks, at) - 1;
    begin = at + 1;
  }
  fields.push_back(classify(line.substr(begin)));
}

}  // namespace ndfuse::io

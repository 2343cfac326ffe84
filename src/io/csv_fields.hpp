#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/memory.hpp"

namespace ndfuse::io {

/// One cell of a table.
struct Field {
  enum class Kind : std::uint8_t {
    blank,
    /// NA and the like.
    missing,
    number,
    /// A number with a decimal point.
    point_number,
    /// A number with a decimal comma.
    comma_number,
    /// Such as 1,234: the comma may mark decimals, as `value` takes it to, or thousands.
    unclear_number,
    text,
  };

  std::string_view source;
  Kind kind;
  /// NaN unless it is a number.
  double value;

  bool is_number() const noexcept { return kind >= Kind::number && kind != Kind::text; }
};

using Fields = std::vector<Field, Budgeted<Field>>;

/// Replaces `fields` with those of `line`. A delimiter of ' ' stands for any run of blanks.
void split_fields(std::string_view line, char delimiter, Fields& fields);

}  // namespace ndfuse::io

// Parses and prints the JSON inside files, such as a safetensors header, within limits on its depth
// and its memory.
#pragma once

#include <nlohmann/json.hpp>

#include "core/reservation.hpp"
#include "functions/io/input.hpp"

namespace ndfuse::io {

inline constexpr int deepest_json = 8;

/// The result of `use` on the JSON in `source`. JSON that is damaged, nested too deeply or not as
/// `use` expects is the input's fault. What the parser will allocate counts against the budget.
template <class Use>
auto with_json(const Input& input, std::string_view what, std::string_view source, const Use& use) {
  // The parser has two growing buffers for the text of a token, and a value may be copied twice.
  constexpr std::int64_t bytes_per_character = 6;
  // Each punctuation mark outside strings makes the parser allocate a value or a key.
  constexpr std::int64_t bytes_per_mark = 64;
  int depth = 0;
  std::int64_t marks = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const char c = source[at];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++at;
    if (in_string) continue;
    if (c == '"' || c == ',' || c == ':' || c == '[' || c == '{') ++marks;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > deepest_json)
      input.fail(what, " is nested past the limit of ", deepest_json);
  }
  const Reservation parser((bytes_per_character * std::ssize(source)) + (bytes_per_mark * marks));
  try {
    return use(nlohmann::json::parse(source));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    input.fail(what, " is damaged: ", quote(message.substr(message.find(' ') + 1), 160));
  }
}

/// The key under which a header keeps the file's metadata.
inline constexpr std::string_view metadata_key = "__metadata__";

/// The metadata in a JSON object. Values should be strings, and any other is kept as its JSON.
inline Archive::Metadata metadata_of(const nlohmann::json& object) {
  Archive::Metadata metadata;
  if (!object.is_object() && !object.is_null()) return {{text(metadata_key), object.dump()}};
  for (const auto& [key, value] : object.items())
    metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
  return metadata;
}

inline std::string json_text(const nlohmann::json& value) {
  try {
    return value.dump();
  } catch (const nlohmann::json::type_error&) {
    fail<ArgumentError>("save: names and metadata must be UTF-8");
  }
}

}  // namespace ndfuse::io

// The NDFUSE_ environment variables, which give the root context its settings and limits when it is
// first used.
#pragma once

#include <optional>
#include <string_view>

#include "core/context.hpp"

namespace ndfuse {

/// The value of an environment variable, unless it is unset or blank.
std::optional<std::string_view> variable(const char* name);

/// The size that a variable gives, or else `fallback`. "none" gives `no_limit`.
std::int64_t size_variable(const char* name, std::int64_t fallback);

/// Gives the root its defaults, and applies the NDFUSE_ variables. If one cannot be parsed, it
/// throws an `ArgumentError` that names the variable.
void read_variables(ContextState& root);

}  // namespace ndfuse

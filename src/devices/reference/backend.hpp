#pragma once

#include "ir/backend.hpp"

namespace ndfuse::devices::reference {

/// Runs programs one element at a time, and sums in extended precision: the oracle of the tests.
const Backend& instance();

}  // namespace ndfuse::devices::reference

#pragma once

#include "support.hpp"

namespace ndfuse::test {

struct ProgramResults {
  std::vector<Array> arrays;
  /// The statements, for a failure's message.
  std::string listing;
};

/// Runs the program of `seed`: ops, reductions, views and writes that often overlap. If `exact`, it
/// keeps to what has one right answer on every back end.
ProgramResults run_random_program(int seed, std::int64_t most_elements, bool exact);

testing::AssertionResult same_bits(const ProgramResults& actual, const ProgramResults& expected);

}  // namespace ndfuse::test

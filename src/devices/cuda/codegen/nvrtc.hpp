#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ndfuse::devices::cuda {

struct Header {
  const char* name;
  const char* text;
};

struct Compiled {
  std::string ptx;
  std::string cubin;
  std::string log;
};

/// Throws unless `architecture` is like "sm_90".
void check_architecture(std::string_view architecture);

/// Compiles CUDA C++, with no GPU needed. Throws a `CompileError` with the compiler's log.
Compiled compile(const std::string& source, std::string_view architecture,
                 std::vector<std::string> flags, std::span<const Header> headers = {});

/// Such as "13.0".
std::string compiler_version();

}  // namespace ndfuse::devices::cuda

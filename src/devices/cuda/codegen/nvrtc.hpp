// Compiles CUDA C++ at run time with NVRTC, for generated kernels and for the application's own.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ndfuse::devices::cuda {

/// A header that the source may include by `name`, given as text and not as a file.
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

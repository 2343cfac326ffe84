#pragma once

#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::io {

[[noreturn]] inline void fail_io(std::string_view action, const std::filesystem::path& path,
                                 int number = errno) {
  raise(FileError(
      text("cannot ", action, ' ', path.string(), ": ", std::generic_category().message(number)),
      number));
}

template <class... Parts>
[[noreturn]] void fail_format(const std::filesystem::path& path, const Parts&... parts) {
  fail<FormatError>(path.string(), ": ", parts...);
}

/// Contents that are sound, but no array of numbers. An archive's other members are still read.
class Unsupported : public FormatError {
 public:
  using FormatError::FormatError;
};

/// The result of `make`, whose arguments come from a file: if it refuses them, the file is at
/// fault.
template <class Make>
auto blaming(const std::filesystem::path& path, const Make& make) {
  try {
    return make();
  } catch (const ShapeError& error) {
    fail_format(path, error.what());
  } catch (const IndexingError& error) {
    fail_format(path, error.what());
  } catch (const DTypeError& error) {
    fail_format(path, error.what());
  } catch (const ArgumentError& error) {
    fail_format(path, error.what());
  }
}

}  // namespace ndfuse::io

// The errors of reading and writing: `FileError` when the system fails, and `FormatError` when a
// file's content is at fault.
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

/// The content is not damaged, but is no array of numbers, as with strings. An archive's other
/// members are still read.
class Unsupported : public FormatError {
 public:
  using FormatError::FormatError;
};

/// Returns `make()`, whose arguments come from a file. If it rejects them the file is at fault, so
/// the error becomes a `FormatError`.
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

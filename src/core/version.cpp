// The library's version, whose numbers the build defines.
#include "core/text.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse {

Version version() noexcept { return {NDFUSE_MAJOR, NDFUSE_MINOR, NDFUSE_PATCH}; }

std::string to_string(Version version) {
  return text(version.major, ".", version.minor, ".", version.patch);
}

}  // namespace ndfuse

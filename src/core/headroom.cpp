// Tells whether memory is left, from the process's resource limits and from a trial mapping.
#include "core/headroom.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

/// The bytes of every live `Headroom` together.
constinit std::atomic<std::int64_t> promised = 0;

/// A field of /proc/self/statm, in bytes, or 0 if it cannot be read. This allocates nothing.
std::int64_t mapped_bytes(int field) noexcept {
  std::array<char, 256> line = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool was_read = read(file, line.data(), line.size() - 1) > 0;
  close(file);
  char* rest = line.data();
  std::int64_t pages = 0;
  for (int at = 0; was_read && at <= field; ++at) pages = std::strtoll(rest, &rest, 10);
  return pages * sysconf(_SC_PAGESIZE);
}

/// Whether Linux will commit `bytes` more. It may refuse even within the resource limits.
bool can_commit(std::int64_t bytes) noexcept {
  // Work that needs less memory than this takes less time than a trial mapping would.
  constexpr std::int64_t least_tried = std::int64_t{4} << 20U;
  if (bytes < least_tried) return true;
  void* const trial =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

}  // namespace

Headroom::Headroom(std::int64_t bytes) : bytes_(bytes) {
  promised += bytes;
  // The limits are checked first, since the trial could take what another thread is promised.
  const auto is_there = [&] { return has_room_for(0) && can_commit(bytes); };
  if (is_there()) return;
  pool::shrink(0);
  if (is_there()) return;
  promised -= bytes;
  const std::int64_t used = root_context().host.used();
  raise(MemoryLimitError(
      text("cannot set aside ", bytes, " bytes on cpu: the system refused, with ", used, " in use"),
      bytes, used, std::nullopt));
}

Headroom::~Headroom() { promised -= bytes_; }

bool Headroom::has_room_for(std::int64_t bytes) noexcept {
  const auto leaves = [wanted = bytes + promised](auto resource, int field) {
    rlimit limit = {};
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
           std::cmp_less_equal(mapped_bytes(field) + wanted, limit.rlim_cur);
  };
  // In /proc/self/statm, field 0 is all that is mapped, and field 5 is the data and the stack.
  return leaves(RLIMIT_AS, 0) && leaves(RLIMIT_DATA, 5);
}

bool Headroom::is_kept() noexcept { return promised > 0; }

}  // namespace ndfuse

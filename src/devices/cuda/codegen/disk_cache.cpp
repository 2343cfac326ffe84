// An entry is a file named by the hash of its key. It holds a checksum of its name and contents,
// and then the contents. Its modification time is that of its last use.
#include "devices/cuda/codegen/disk_cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <random>
#include <vector>

#include "core/text.hpp"
#include "core/variables.hpp"

namespace ndfuse::devices::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 32;
constexpr std::string_view extension = ".ndfuse-kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return std::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string checksum(const fs::path& path, std::string_view contents) {
  return digest(text(path.filename().native(), contents));
}

}  // namespace

DiskCache DiskCache::configured() {
  fs::path folder;
  if (const auto home = variable("HOME")) folder = fs::path(*home) / ".cache/ndfuse";
  if (const auto caches = variable("XDG_CACHE_HOME")) folder = fs::path(*caches) / "ndfuse";
  if (const auto named = variable("NDFUSE_KERNEL_CACHE")) folder = *named;
  return {folder, size_variable("NDFUSE_KERNEL_CACHE_SIZE", std::int64_t{256} << 20U)};
}

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / text(digest(key), extension);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  std::error_code failure;
  const auto size = static_cast<std::int64_t>(fs::file_size(path, failure));
  if (failure || std::cmp_less(size, digest_size) || size > capacity_) return std::nullopt;
  std::string entry(size, '\0');
  std::ifstream(path, std::ios::binary).read(entry.data(), size);
  std::string contents = entry.substr(digest_size);
  if (!entry.starts_with(checksum(path, contents))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), failure);
  return contents;
}

void DiskCache::store(std::string_view key, std::string_view contents) const {
  if (folder_.empty()) return;
  std::error_code failure;
  // Whoever can write to the folder can choose the code that runs, so a new one is private.
  if (fs::create_directories(folder_, failure))
    fs::permissions(folder_, fs::perms::owner_all, failure);
  const fs::path path = path_of(key);
  // The entry is written under another name and renamed, so that no process sees half of it.
  const fs::path temporary = folder_ / text(digest(key), '-', std::random_device()(), extension);
  std::ofstream file(temporary, std::ios::binary);
  file << checksum(path, contents) << contents;
  file.close();
  if (file) fs::rename(temporary, path, failure);
  fs::remove(temporary, failure);
  evict();
}

void DiskCache::evict() const {
  struct Entry {
    fs::file_time_type used;
    std::int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code failure;
  for (fs::directory_iterator at(folder_, failure), end; !failure && at != end;
       at.increment(failure)) {
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(at->file_size(gone));
    if (gone || at->path().extension() != extension) continue;
    entries.push_back({at->last_write_time(gone), bytes, at->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::int64_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.bytes;
    if (kept > capacity_) fs::remove(entry.path, failure);
  }
}

}  // namespace ndfuse::devices::cuda

// Replaces a file safely on Linux. The new file has no name until it is whole, where the file
// system allows that, and otherwise has a hidden one.
#include "functions/io/replacement.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <vector>

#include "functions/io/errors.hpp"

namespace ndfuse::io {
namespace {

namespace fs = std::filesystem;

/// Where the symbolic links from `path` end. Unlike `canonical`, it follows a link to a file that
/// does not exist yet.
fs::path end_of_links(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code failure;
  fs::path end = absolute(path, failure);
  for (int count = 0; count < most_links && is_symlink(end, failure); ++count)
    end = end.parent_path() / read_symlink(end, failure);
  return end;
}

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// Tries to lock a temporary file. Each save holds the lock of its own, so one that can be locked
/// belongs to no save. True if the lock is now held and `name` is still the file's. Unless
/// `needs_locks`, a file system that has no locks counts as granting it.
bool lock(const Descriptor& file, const fs::path& name, bool needs_locks) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && (needs_locks || errno == EWOULDBLOCK))
    return false;
  struct stat opened = {};
  struct stat named = {};
  return fstat(file.get(), &opened) == 0 && lstat(name.c_str(), &named) == 0 &&
         is_same_file(opened, named);
}

void remove_if_abandoned(const fs::path& name) {
  const Descriptor file(open(name.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file && lock(file, name, true)) unlink(name.c_str());
}

/// Extended attributes include access lists and security labels.
bool copy_extended_attributes(const fs::path& from, int to) {
  // The new file may have inherited an access list from its folder, which the old one lacks.
  if (fremovexattr(to, "system.posix_acl_access") != 0 && errno != ENODATA && errno != ENOTSUP)
    return false;
  std::vector<char> names(XATTR_LIST_MAX);
  std::vector<char> value(XATTR_SIZE_MAX);
  const ssize_t length = listxattr(from.c_str(), names.data(), names.size());
  if (length < 0) return errno == ENOTSUP;
  for (const char* at = names.data(); at < names.data() + length;) {
    const std::string name = at;
    at += name.size() + 1;
    // These vouch for the old content, so writing would not keep them either.
    if (name == "security.capability" || name == "security.ima" || name == "security.evm") continue;
    const ssize_t size = getxattr(from.c_str(), name.c_str(), value.data(), value.size());
    if (size < 0 || fsetxattr(to, name.c_str(), value.data(), size, 0) != 0) return false;
  }
  return true;
}

bool copy_bytes(int from, int to, std::int64_t begin, std::int64_t end, std::vector<char>& buffer) {
  while (begin < end) {
    ssize_t count = pread(from, buffer.data(), std::min(std::ssize(buffer), end - begin), begin);
    if (count > 0) count = pwrite(to, buffer.data(), count, begin);
    if (count == 0) errno = EIO;
    if (count > 0) begin += count;
    else if (errno != EINTR) return false;
  }
  return true;
}

bool reach_disk(int descriptor) { return fdatasync(descriptor) == 0 || errno == EINVAL; }

}  // namespace

Replacement::Replacement(const fs::path& path) : path_(path), target_(end_of_links(path)) {
  struct stat old = {};
  has_predecessor_ = stat(path.c_str(), &old) == 0;
  if (!has_predecessor_ && (errno != ENOENT || path.empty())) fail_io("write", path);
  if (has_predecessor_) {
    if (S_ISDIR(old.st_mode)) fail_io("write", path, EISDIR);
    if (!S_ISREG(old.st_mode)) {
      raise(
          FileError(text("cannot replace ", path.string(), ": it is not a regular file"), ESPIPE));
    }
    if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail_io("write", path);
    // A link in /proc can lead to a file that has no name.
    struct stat named = {};
    is_beside_target_ = stat(target_.c_str(), &named) == 0 && is_same_file(named, old);
    if (!is_beside_target_) target_ = absolute(path);
  }
  if (is_beside_target_ && create_in(target_.parent_path())) return;
  // A writable file may be in a folder that is not. The new file then goes in the temporary folder.
  const bool is_barred = !is_beside_target_ || errno == EACCES || errno == EPERM || errno == EROFS;
  is_beside_target_ = false;
  std::error_code failure;
  if (!has_predecessor_ || !is_barred || !create_in(fs::temp_directory_path(failure)))
    fail_io("write", path);
}

Replacement::~Replacement() {
  if (!name_.empty()) unlink(name_.c_str());
}

fs::path Replacement::temporary() const {
  return name_.empty() ? fs::path(text("/proc/self/fd/", file_.get())) : name_;
}

bool Replacement::create_in(const fs::path& folder) {
  file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC,
                          has_predecessor_ ? S_IRUSR | S_IWUSR : DEFFILEMODE));
  if (file_ && faccessat(AT_FDCWD, temporary().c_str(), F_OK, AT_EACCESS) == 0) return true;
  // Some file systems, such as NFS, have no files without a name.
  file_ = Descriptor();
  return take_name_in(folder);
}

// The name follows from the target's, so the next save finds and removes what a killed one left.
bool Replacement::take_name_in(const fs::path& folder) {
  const std::size_t hash = std::hash<std::string>()(target_.filename().string());
  if (file_) flock(file_.get(), LOCK_EX | LOCK_NB);
  for (int attempt = 0;; ++attempt) {
    fs::path name = folder / text(".ndfuse-", hash, '-', attempt);
    remove_if_abandoned(name);
    if (file_) {
      if (linkat(AT_FDCWD, temporary().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
        name_ = std::move(name);
        return true;
      }
    } else if (Descriptor file{open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
                                    has_predecessor_ ? S_IRUSR | S_IWUSR : DEFFILEMODE)}) {
      if (!lock(file, name, false)) continue;
      file_ = std::move(file);
      name_ = std::move(name);
      return true;
    }
    if (errno != EEXIST) return false;
  }
}

bool Replacement::inherit() const {
  struct stat old = {};
  if (stat(target_.c_str(), &old) != 0) return errno == ENOENT;
  return old.st_nlink == 1 && fchown(file_.get(), old.st_uid, old.st_gid) == 0 &&
         copy_extended_attributes(target_, file_.get()) &&
         fchmod(file_.get(), old.st_mode & ACCESSPERMS) == 0;
}

bool Replacement::rename_over_target() {
  if (name_.empty()) {
    if (linkat(AT_FDCWD, temporary().c_str(), AT_FDCWD, target_.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return true;
    if (errno != EEXIST || !take_name_in(target_.parent_path())) return false;
  }
  if (std::rename(name_.c_str(), target_.c_str()) != 0) return false;
  name_.clear();
  return true;
}

// The room is claimed first, so that a full disk leaves the old file whole. The first 512 bytes are
// zero until all else is written, so that a copy which is cut off cannot be read as a mix of the
// old and new files.
void Replacement::copy_over_predecessor() const {
  const Descriptor old(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  struct stat fresh = {};
  if (!old || fstat(file_.get(), &fresh) != 0) fail_io("write", path_);
  const std::int64_t size = fresh.st_size;
  if (size > 0 && fallocate(old.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
    fail_io("write", path_);
  std::vector<char> buffer(std::size_t{1} << 16U);
  const std::int64_t start = std::min<std::int64_t>(size, 512);
  if (pwrite(old.get(), buffer.data(), start, 0) < 0 || !reach_disk(old.get()) ||
      !copy_bytes(file_.get(), old.get(), start, size, buffer) || ftruncate(old.get(), size) != 0 ||
      !reach_disk(old.get()) || !copy_bytes(file_.get(), old.get(), 0, start, buffer) ||
      !reach_disk(old.get()))
    fail_io("write", path_);
}

void Replacement::commit() {
  if (has_predecessor_) {
    if (!is_beside_target_ || !inherit()) return copy_over_predecessor();
    // Were the name to reach the disk before the data, a power cut would leave neither file.
    if (!reach_disk(file_.get())) fail_io("write", path_);
  }
  if (rename_over_target()) return;
  // A file that is a mount point, as in a container, can be written but not renamed over.
  if (!has_predecessor_ || (errno != EBUSY && errno != EPERM && errno != EACCES))
    fail_io("write", path_);
  copy_over_predecessor();
}

}  // namespace ndfuse::io

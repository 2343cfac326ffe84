// Reads the limits of Linux's control groups, in both version 1 and version 2.
#include "core/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "core/layout.hpp"
#include "core/text.hpp"

namespace ndfuse {
namespace {

/// The folders of the process's control groups and of their ancestors, in the trees of both cgroup
/// versions. In a container only the topmost folders exist.
std::vector<std::string> group_folders(const std::string& root, std::string_view controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool unified = controllers.empty();
    if (!unified &&
        text(',', controllers, ',').find(text(',', controller, ',')) == std::string::npos) {
      continue;
    }
    const std::string tree = text(root, "/sys/fs/cgroup/", unified ? "" : controller);
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      folders.push_back(text(tree, path, '/'));
    }
  }
  return folders;
}

/// 0 if the file is missing or says "max".
std::int64_t first_number(const std::string& file) {
  std::int64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

}  // namespace

int available_processors(const std::string& root) {
  cpu_set_t allowed;
  std::int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& folder : group_folders(root, "cpu")) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(folder + "cpu.max") >> quota >> period)) {
      quota = first_number(folder + "cpu.cfs_quota_us");
      period = first_number(folder + "cpu.cfs_period_us");
    }
    if (quota > 0 && period > 0) count = std::min(count, ceil_div(quota, period));
  }
  return static_cast<int>(std::max<std::int64_t>(count, 1));
}

std::int64_t available_memory(const std::string& root) {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : group_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const std::int64_t limit = first_number(folder + file); limit > 0) {
        bytes = std::min(bytes, limit);
      }
    }
  }
  return bytes;
}

}  // namespace ndfuse

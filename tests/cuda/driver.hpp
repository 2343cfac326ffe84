#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "controls.hpp"
#include "kernel_interface.hpp"

// NOLINTBEGIN(readability-identifier-naming): cuda.h names these
/// Work waits here until the host waits for it, directly or through another stream, so that a
/// missing order gives a wrong result.
struct CUstream_st {
  int device = 0;
  std::deque<std::function<void()>> queue;
  std::uint64_t queued = 0;
};

struct CUctx_st {
  int device = 0;
};
// NOLINTEND(readability-identifier-naming)

extern "C" stand_in::Controls stand_in_controls;

// Two GPUs of architecture sm_90, with 1 GiB each. The second has no memory pools.
namespace stand_in {

inline constexpr int device_count = 2;

std::mutex& driver_lock();
/// The device of this thread's current context, or -1.
int current_device();

enum class Needs : std::uint8_t { nothing, context };

/// Runs an entry point under the driver's lock, unless it has to fail.
CUresult enter(const char* name, Needs needs, const std::function<CUresult()>& body);

/// Fails if the stream is of another context than the current one.
CUresult enqueue(CUstream stream, std::function<void()> work);

/// Reports what a GPU would fault on, or might silently get wrong.
void fault(CUresult status, const char* cause);

/// Lets the host's code touch the allocations that have these addresses, while `work` runs.
void with_access(int device, const std::vector<CUdeviceptr>& addresses,
                 const std::function<void()>& work);

/// Runs a grid, one block after another, and within a block one warp after another.
void execute(const Kernel& kernel, void** arguments, Triple grid, Triple block);

}  // namespace stand_in

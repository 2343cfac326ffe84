// `Gpu::copy`: copies to a GPU, from it, and between two GPUs. Host memory passes through pinned
// (page-locked) buffers in pieces of 2 MB, since only pinned memory can be copied asynchronously.
#include "devices/cuda/driver/gpu.hpp"

#include <algorithm>
#include <cstring>

#include "core/fork.hpp"

namespace ndfuse::devices::cuda {
namespace {

constexpr std::int64_t piece_bytes = std::int64_t{2} << 20U;

/// Two pinned buffers, so that the host fills or empties one while the GPU copies the other.
struct Staging : Noncopyable {
  explicit Staging(Gpu& owner) noexcept : gpu(owner) {}
  ~Staging() {
    for (CUevent event : copied) {
      if (event == nullptr) continue;
      clean_up([&] {
        const Current current(gpu.context());
        NDFUSE_CALL(driver, cuEventDestroy, event);
      });
    }
    clean_up([&] {
      // After a failure, a copy may still be queued.
      gpu.wait_for_all();
      const Current current(gpu.context());
      if (memory != nullptr) NDFUSE_CALL(driver, cuMemFreeHost, memory);
    });
  }

  std::byte* buffer(std::int64_t piece) const {
    return static_cast<std::byte*>(memory) + (piece % 2 * piece_bytes);
  }
  void note_copy(std::int64_t piece, const Gpu::Turn& turn) const {
    NDFUSE_CALL(driver, cuEventRecord, copied[piece % 2], turn.stream());
  }
  void wait_for_copy(std::int64_t piece) const {
    const Current current(gpu.context());
    NDFUSE_CALL(driver, cuEventSynchronize, copied[piece % 2]);
  }

  Gpu& gpu;
  void* memory = nullptr;
  /// For each buffer, the event that marks the end of the GPU's latest copy.
  std::array<CUevent, 2> copied = {};
};

constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);
/// The stagings that are not in use. Each transfer takes one for itself, so that no transfer waits
/// behind another stream's work.
auto* const idle = new std::vector<std::unique_ptr<Staging>>;

std::unique_ptr<Staging> take_staging(Gpu& gpu) {
  {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(*idle, &gpu, [](const auto& kept) { return &kept->gpu; });
    if (found != idle->end()) {
      std::unique_ptr<Staging> staging = std::move(*found);
      idle->erase(found);
      return staging;
    }
  }
  auto staging = std::make_unique<Staging>(gpu);
  const Current current(gpu.context());
  NDFUSE_CALL(driver, cuMemHostAlloc, &staging->memory, 2 * piece_bytes, 0);
  for (CUevent& event : staging->copied)
    NDFUSE_CALL(driver, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
  return staging;
}

void give_back(std::unique_ptr<Staging> staging) {
  const std::scoped_lock lock(mutex);
  idle->push_back(std::move(staging));
}

std::int64_t size_of(std::int64_t piece, std::int64_t bytes) {
  return std::min(piece_bytes, bytes - (piece * piece_bytes));
}

void upload(Gpu& gpu, const Region& to, const std::byte* from, std::int64_t bytes) {
  std::unique_ptr<Staging> staging = take_staging(gpu);
  std::int64_t piece = 0;
  for (; piece * piece_bytes < bytes; ++piece) {
    if (piece >= 2) staging->wait_for_copy(piece - 2);
    std::memcpy(staging->buffer(piece), from + (piece * piece_bytes), size_of(piece, bytes));
    Gpu::Turn turn(gpu);
    turn.will_write(to.memory);
    NDFUSE_CALL(driver, cuMemcpyHtoDAsync, device_pointer(to.data + (piece * piece_bytes)),
                staging->buffer(piece), size_of(piece, bytes), turn.stream());
    staging->note_copy(piece, turn);
  }
  staging->wait_for_copy(piece - 1);
  give_back(std::move(staging));
}

void download(Gpu& gpu, std::byte* to, const Region& from, std::int64_t bytes) {
  std::unique_ptr<Staging> staging = take_staging(gpu);
  // Each round queues the copy of one piece, and then empties the buffer of the piece before.
  for (std::int64_t piece = 0; (piece - 1) * piece_bytes < bytes; ++piece) {
    if (piece * piece_bytes < bytes) {
      Gpu::Turn turn(gpu);
      turn.will_read(from.memory);
      NDFUSE_CALL(driver, cuMemcpyDtoHAsync, staging->buffer(piece),
                  device_pointer(from.data + (piece * piece_bytes)), size_of(piece, bytes),
                  turn.stream());
      staging->note_copy(piece, turn);
    }
    if (piece == 0) continue;
    staging->wait_for_copy(piece - 1);
    std::memcpy(to + ((piece - 1) * piece_bytes), staging->buffer(piece - 1),
                size_of(piece - 1, bytes));
  }
  give_back(std::move(staging));
}

void copy_between(Gpu& target, const Region& to, Gpu& source, const Region& from,
                  std::int64_t bytes) {
  source.wait_for(from.memory);
  {
    Gpu::Turn turn(target);
    turn.will_write(to.memory);
    NDFUSE_CALL(driver, cuMemcpyPeerAsync, device_pointer(to.data), target.context(),
                device_pointer(from.data), source.context(), bytes, turn.stream());
  }
  try {
    target.wait_for(to.memory);
  } catch (const std::exception&) {
    // The source's allocation has no record of this reader, so it could be freed during the copy.
    clean_up([&] { target.wait_for_all(); });
    throw;
  }
}

}  // namespace

void Gpu::copy(const Region& to, const Region& from) {
  if (from.device == Device{}) return upload(*this, to, from.data, from.bytes);
  if (to.device == Device{}) return download(*this, to.data, from, from.bytes);
  copy_between(*this, to, Gpu::get(from.device.index), from, from.bytes);
}

bool Gpu::read_flag(const std::function<void(const Region&)>& queue) {
  std::unique_ptr<Staging> staging = take_staging(*this);
  volatile int& flag = *static_cast<int*>(staging->memory);
  flag = 0;
  queue({staging->buffer(0)});
  wait();
  const bool is_set = flag != 0;
  give_back(std::move(staging));
  return is_set;
}

void Gpu::trim_staging() {
  std::vector<std::unique_ptr<Staging>> freed_after_the_lock;
  const std::scoped_lock lock(mutex);
  freed_after_the_lock.swap(*idle);
}

}  // namespace ndfuse::devices::cuda

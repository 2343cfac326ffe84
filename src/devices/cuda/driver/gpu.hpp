// `Gpu`, the CUDA back end. Each ndfuse context queues its work on a stream of its own, and each
// allocation records the streams that have used it, so that conflicting accesses stay in order.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "devices/cuda/driver/pool.hpp"
#include "ir/backend.hpp"

namespace ndfuse::devices::cuda {

class Gpu;

/// A block from a GPU's pool. It records the streams that have used it, so that work on other
/// streams, and the freeing of the block, can be ordered after theirs.
struct Allocation final : DeviceMemory {
  explicit Allocation(Gpu& owner) noexcept : gpu(owner) {}
  ~Allocation() override;

  Gpu& gpu;
  std::int64_t bytes = 0;
  /// The first stream allocated the block or wrote it last, and the others have read it since.
  /// Guarded by the GPU's lock.
  std::vector<Stream*> users;
};

/// The back end of one GPU. It holds the device's primary CUDA context, which other libraries
/// share, a memory pool and the streams.
class Gpu final : public Backend, public MemorySource {
 public:
  /// The number of GPUs, or 0 if there is no usable driver.
  static int count();
  /// Opens the GPU at its first use, and never closes it. Throws a `DeviceError` that says why it
  /// cannot.
  static Gpu& get(int index);
  /// The GPU, or null if it has not been opened.
  static Gpu* if_open(int index) noexcept;

  CUcontext context() const noexcept { return context_; }
  /// Such as "NVIDIA H100".
  const std::string& model() const noexcept { return model_; }
  /// Such as "sm_90".
  const std::string& architecture() const noexcept { return architecture_; }

  std::unique_ptr<DeviceMemory> obtain(std::int64_t bytes) override;

  Buffer allocate(ContextState& payer, std::int64_t bytes) override {
    return {payer, bytes, *this};
  }
  void copy(const Region& to, const Region& from) override;
  void run(const Program& program, const Execution& execution) override;
  void run(const Job& job, const Execution& execution) override;
  void wait() override;
  void wait_for(DeviceMemory* memory) override;
  void wait_for_all() override;
  void require_own(const void* address) override;
  std::int64_t pool_bytes() override;
  void fit_pool() override;
  void trim() override;
  std::unique_ptr<SparseFactors> make_factors(SparseFactors::Kind kind, const Csr& matrix,
                                              ContextState& payer, const PlainLu* pivoted) override;

  /// Calls `queue(flag)`, waits for its work, and returns whether that has set the int at `flag`.
  /// The flag is in the host's pinned memory, so reading it takes no copy.
  bool read_flag(const std::function<void(const Region&)>& queue);

  /// Waits on the host until `stream` has finished its work.
  void wait_for_stream(CUstream stream);
  /// Has a context's later work run on `handle`, a stream of the application's. With no `handle`,
  /// the context returns to its own stream.
  void redirect(ContextState& context, std::optional<CUstream> handle);

  /// The right to queue work on a context's stream. A turn holds the GPU's lock and makes its CUDA
  /// context current. Its holder must not wait for the device, nor allocate or free GPU memory.
  class Turn {
   public:
    explicit Turn(Gpu& gpu, ContextState& context = this_context());

    CUstream stream() const noexcept { return stream_.handle; }
    // Call these two before queuing work that touches `memory`. A read is ordered after the last
    // write, and a write after every use. Null, which is another library's memory, is ignored.
    void will_read(DeviceMemory* memory);
    void will_write(DeviceMemory* memory);
    /// Orders another library's stream after the work that touched `memory`.
    void hand_over(DeviceMemory* memory, CUstream other);

   private:
    Gpu& gpu_;
    /// Declared before the lock, so that the log's sink runs only after the lock is released.
    LogLater log_later_;
    Current current_;
    std::scoped_lock<std::mutex> lock_;
    Stream& stream_;
  };

 private:
  friend struct Allocation;
  struct Streams;

  explicit Gpu(int index);

  // These three need the GPU's lock to be held, and its CUDA context to be current.
  Stream& stream_of(ContextState& context);
  /// Makes the later work of `second` wait for what `first` has queued so far.
  void order(CUstream first, CUstream second);
  void switch_handle(Stream& stream, CUstream handle);

  void release(Allocation& allocation);
  /// Keeps the stream of a context that has ended, for another context to use.
  void retire(Stream& stream);
  /// The most freed bytes that the pool may keep.
  std::int64_t pool_allowance() const noexcept;
  void shrink_pool(std::int64_t keep_bytes);

  /// Frees the pinned buffers that no copy is using.
  static void trim_staging();

  CUcontext context_ = nullptr;
  std::unique_ptr<Pool> pool_;
  std::int64_t total_bytes_ = 0;
  std::string model_;
  std::string architecture_;

  std::mutex mutex_;
  /// `order` records and waits for this event. A stream waits for an event as it is at that moment,
  /// so one event serves all streams.
  CUevent event_ = nullptr;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<Stream*> idle_streams_;
};

}  // namespace ndfuse::devices::cuda

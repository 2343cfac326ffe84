#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "devices/cuda/driver/driver.hpp"
#include "ir/backend.hpp"

namespace ndfuse::devices::cuda {

/// One order of work. It runs on `own`, or for a time on a stream of the application's. It is never
/// destroyed, but serves one context after another, so memory can always refer to it.
struct Stream {
  CUstream own = nullptr;
  CUstream handle = nullptr;
};

class Gpu;

/// Remembers the streams that touched it, so that others and its freeing can wait for them.
struct Allocation final : DeviceMemory {
  explicit Allocation(Gpu& owner) noexcept : gpu(owner) {}
  ~Allocation() override;

  Gpu& gpu;
  /// Under the GPU's lock. The first wrote it last, and the others have read it since.
  std::vector<Stream*> users;
};

/// One device: its primary context, which it shares with other libraries, its pool and its streams.
class Gpu final : public Backend, public MemorySource {
 public:
  /// 0 if there is no driver.
  static int count();
  /// Opens it at first use, for good. Throws a `DeviceError` that says why it cannot.
  static Gpu& get(int index);
  /// Null if it has not been opened.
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

  /// Waits on the host until `stream` has finished its work.
  void wait_for_stream(CUstream stream);
  /// Has a context's later work run on the application's stream, or with none, on its own again.
  void redirect(ContextState& context, std::optional<CUstream> handle);

  /// The right to queue work on the stream of this thread's context. It holds the GPU's lock, so it
  /// must not wait or free memory.
  class Turn {
   public:
    explicit Turn(Gpu& gpu, ContextState& context = this_context());

    CUstream stream() const noexcept { return stream_.handle; }
    /// These order the work that is queued next. Null stands for someone else's memory.
    void will_read(DeviceMemory* memory);
    void will_write(DeviceMemory* memory);
    /// Orders another library's stream after the work that touched `memory`.
    void hand_over(DeviceMemory* memory, CUstream other);

   private:
    Gpu& gpu_;
    LogLater log_later_;
    Current current_;
    std::scoped_lock<std::mutex> lock_;
    Stream& stream_;
  };

 private:
  friend struct Allocation;
  struct Streams;

  explicit Gpu(int index);

  // These need the lock and the context.
  Stream& stream_of(ContextState& context);
  void order(CUstream first, CUstream second);
  void switch_handle(Stream& stream, CUstream handle);

  void release(Allocation& allocation);
  void retire(Stream& stream);
  std::int64_t pool_attribute(CUmemPool_attribute attribute);
  std::int64_t pool_allowance() const noexcept;
  void shrink_pool(std::int64_t keep_bytes);

  /// Frees the pinned buffers that no copy is using.
  static void trim_staging();

  CUcontext context_ = nullptr;
  CUmemoryPool pool_ = nullptr;
  std::string model_;
  std::string architecture_;

  std::mutex mutex_;
  /// A wait takes the event as it is at that moment, so one serves all.
  CUevent event_ = nullptr;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<Stream*> idle_streams_;
};

}  // namespace ndfuse::devices::cuda

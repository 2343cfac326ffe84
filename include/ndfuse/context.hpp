// Contexts, which hold memory budgets, thread caps and settings, and `env()`, the root context.

#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ndfuse/device.hpp"
#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"
#include "ndfuse/export.hpp"
#include "ndfuse/limit.hpp"
#include "ndfuse/log.hpp"
#include "ndfuse/profile.hpp"

namespace ndfuse {

namespace detail {
struct ContextState;
struct ContextAccess;
}  // namespace detail

/// The storage of one array and its views, made while `detect_leaks` was on and not yet freed.
struct LiveStorage {
  /// The size in bytes. It is 0 for a pending array, and for memory that ndfuse does not own.
  std::int64_t bytes = 0;
  /// The type of the elements.
  DType dtype = float64;
  /// The shape of the array that the storage was made for.
  Shape shape;
  /// The device that holds the storage.
  Device device;
  /// The calls that made the storage, one on each line, innermost first.
  std::string stack;
};

/// A version number, such as 0.1.0.
struct Version {
  /// The first number.
  int major = 0;
  /// The second number.
  int minor = 0;
  /// The third number.
  int patch = 0;

  /// Orders versions by `major`, then `minor`, then `patch`.
  friend auto operator<=>(const Version&, const Version&) = default;
};

/// Returns the version of the ndfuse library that is loaded.
NDFUSE_API Version version() noexcept;
/// Returns the version as text, such as "0.1.0".
NDFUSE_API std::string to_string(Version version);

/// A handle to a memory budget, a thread cap and settings. Select one with `ContextScope`. An array
/// keeps alive the context that made it, and its memory counts against that context and its
/// ancestors. All members may be called from any thread.
class NDFUSE_API Context {
 public:
  /// Makes a new child of `current_context()`, so that a function cannot escape its caller's
  /// budget.
  Context();
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// Returns a new child of this context. The child follows this context's settings until it is
  /// given its own.
  Context child() const;

  /// Makes the calls that are computing in this context or its descendants throw `CancelledError`.
  /// If there are none, the next call throws it. The context then works as before. `cancel` is safe
  /// to call in a signal handler.
  void cancel() noexcept;

  /// Returns whether ops stay pending so that several can be fused into one pass over memory.
  bool fusion() const;
  /// Turns fusion on (the default) or off. When it is off, every op finishes at its call. Results
  /// have the same bits either way.
  void set_fusion(bool on);

  /// Returns whether the CPU may generate machine code for fused loops.
  bool codegen() const;
  /// Turns the generation of machine code on (the default) or off. When it is off, fused loops call
  /// a precompiled kernel for each op, which is slower. Results are the same either way.
  void set_codegen(bool on);

  /// Returns whether Python's calls that ndfuse hands to NumPy are logged.
  bool log_fallbacks() const;
  /// Turns on or off (the default) a message for each Python call that ndfuse hands to NumPy, and
  /// that therefore does not fuse. It has no effect on C++ calls.
  void set_log_fallbacks(bool on);

  /// Returns whether vendors' libraries, such as OpenBLAS and cuBLAS, may be used.
  bool helpers() const;
  /// Allows (the default) or avoids vendors' libraries, such as OpenBLAS. When they are off, ndfuse
  /// runs its own kernel wherever it has one.
  void set_helpers(bool on);

  /// Returns whether a GPU may round the operands of float32 matrix products to TF32.
  bool allow_tf32() const;
  /// Lets a GPU round the operands of float32 matrix products to TF32's 11 bits. Off by default.
  void set_allow_tf32(bool on);

  /// Returns the device on which new arrays are made when no device is given.
  Device default_device() const;
  /// Sets the device on which new arrays are made when no device is given. The default is the CPU.
  void set_default_device(Device device);
  /// Returns whether the default device is the CPU.
  bool is_cpu() const { return default_device().kind == DeviceKind::cpu; }

  // Memory. Each limit is this context's own, and its ancestors' limits apply as well. A call that
  // would exceed one throws `MemoryLimitError`.

  /// Returns this context's own limit on host memory in bytes, or `none` if it has no limit.
  MemoryLimit max_primary_memory() const;
  /// Limits the host memory in use, scratch space included: `set_max_primary_memory("512M")`. This
  /// is also the limit of the host group and of the CPU. A negative limit throws `ArgumentError`.
  void set_max_primary_memory(LimitLike limit);

  /// Returns this context's own limit on the memory of all GPUs together in bytes, or `none`.
  MemoryLimit max_special_memory() const;
  /// Limits the memory in use on all GPUs together. This is also the limit of the cuda group. A
  /// negative limit throws `ArgumentError`.
  void set_max_special_memory(LimitLike limit);

  /// Returns the limit for each GPU that `set_max_device_memory` last set, in bytes, or `none`.
  MemoryLimit max_device_memory() const;
  /// Limits the memory in use on each GPU, by setting the `device_limit` of them all. A negative
  /// limit throws `ArgumentError`.
  void set_max_device_memory(LimitLike limit);

  /// Returns this context's own limit for the host, or for all GPUs together, in bytes, or `none`.
  MemoryLimit group_limit(MemoryGroup group) const;
  /// Limits the memory in use on the host, or on all GPUs together. A negative limit throws
  /// `ArgumentError`.
  void set_group_limit(MemoryGroup group, LimitLike limit);

  /// Returns this context's own limit for `device` (by default the CPU) in bytes, or `none`.
  MemoryLimit device_limit(Device device = {}) const;
  /// Limits the memory in use on `device`. A negative limit throws `ArgumentError`.
  void set_device_limit(Device device, LimitLike limit);

  /// Returns the bytes that this context and its descendants now use on `device`.
  std::int64_t device_counter(Device device = {}) const;
  /// Returns the highest `device_counter` since the context was made or the peak was reset.
  std::int64_t device_peak(Device device = {}) const;
  /// Lowers the peak of `device` to the bytes that are now in use.
  void reset_device_peak(Device device = {});

  // Threads. The thread count changes no result's bits, except those of BLAS, LAPACK and FFTW.

  /// Returns the cap on the threads of all this context's operations together. It is never above
  /// the parent's cap.
  int max_threads() const;
  /// Caps the threads of all this context's operations together. A calling thread always works on
  /// its own operation, even when the cap is used up. Throws `ArgumentError` outside 1 to 1024.
  void set_max_threads(int count);

  /// Returns the cap on the threads of one operation. It is never above `max_threads` or the
  /// parent's cap.
  int max_master_threads() const;
  /// Caps the threads of one operation. Throws `ArgumentError` outside 1 to 1024.
  void set_max_master_threads(int count);

  /// Returns the fewest elements for which a pass uses another thread.
  std::int64_t elementwise_threshold() const;
  /// Sets the fewest elements for which a pass uses another thread; the default is 4,096. A pass of
  /// cheap ops needs several times as many. Throws `ArgumentError` below 1.
  void set_elementwise_threshold(std::int64_t elements);

  /// Returns the fewest sub-arrays (ND4J's tensors along dimension) for which work along an axis
  /// uses another thread.
  std::int64_t tad_threshold() const;
  /// Sets the fewest sub-arrays, such as rows, for which work along an axis uses another thread. At
  /// 1, the default, threads may also share one long sub-array. Throws `ArgumentError` below 1.
  void set_tad_threshold(std::int64_t sub_arrays);

  // Diagnostics.

  /// Returns how much is logged.
  LogLevel log_level() const;
  /// Sets how much is logged. The default is `LogLevel::quiet`.
  void set_log_level(LogLevel level);

  /// Returns whether each pass over memory is logged.
  bool verbose() const;
  /// Turns on or off the logging of each pass, with the kernels and threads that it ran on.
  void set_verbose(bool on);

  /// Returns whether debug mode is on, in which every op finishes at its call.
  bool debug() const;
  /// Turns on or off debug mode, in which every op finishes at its call.
  void set_debug(bool on);

  /// Returns whether an op that creates a NaN or an infinity throws `NonFiniteError`.
  bool stop_at_non_finite() const;
  /// If on, an op that creates a NaN or an infinity throws `NonFiniteError`, and every op finishes
  /// at its call. An op that only receives such a value does not throw.
  void set_stop_at_non_finite(bool on);

  /// Returns whether passes, scopes and memory use are being recorded for `profile()`.
  bool profiling() const;
  /// Starts or stops recording passes, scopes and memory use for `profile()`.
  void set_profiling(bool on);
  /// Returns a copy of what this context and its descendants did while profiling was on.
  Profile profile() const;
  /// Discards the records of `profile()`.
  void reset_profile();

  /// Returns whether new storage remembers the call stack that made it.
  bool detect_leaks() const;
  /// If on, new storage remembers the call stack that made it. Whatever is still alive at exit is
  /// reported on standard error.
  void set_detect_leaks(bool on);
  /// Returns the storage of this context and its descendants that was made while `detect_leaks` was
  /// on and is still alive, largest first.
  std::vector<LiveStorage> live_storage() const;
  /// Returns `live_storage()` as readable text, which is empty if nothing is alive.
  std::string leak_report() const;

  /// Returns a number that all handles to this context share, and that no other live context has.
  std::uintptr_t id() const noexcept { return reinterpret_cast<std::uintptr_t>(state_.get()); }

  /// Returns whether two handles refer to the same context.
  friend bool operator==(const Context&, const Context&) = default;

 protected:
  explicit Context(std::shared_ptr<detail::ContextState> state) noexcept;

 private:
  friend struct detail::ContextAccess;

  std::shared_ptr<detail::ContextState> state_;
};

/// The root context, which `env()` returns. It also holds the settings of the whole process.
class NDFUSE_API Environment : public Context {
 public:
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment() = default;

  /// Returns the cap on freed memory that is kept for reuse on each device, in bytes, or `none`.
  MemoryLimit max_pool_memory() const;
  /// Caps the freed memory that is kept for reuse on each device. Kept memory counts against the
  /// limits of `env()`. A negative limit throws `ArgumentError`.
  void set_max_pool_memory(LimitLike limit);
  /// Returns the bytes of freed memory that are now kept for reuse on `device`.
  std::int64_t pool_bytes(Device device = {}) const;
  /// Returns all memory that is kept for reuse to the system, on every device.
  void trim();

  /// Sends log messages to `sink`. An empty `sink` restores the default, which is standard error.
  void set_log_sink(LogSink sink);

  /// Returns the instruction set of the CPU kernels in use, such as "avx2".
  std::string simd_target() const;
  /// Returns the version of the OpenBLAS in use, and loads OpenBLAS if it is not yet loaded.
  Version blas_version() const;
  /// Returns the name of the kernels that OpenBLAS chose for this processor, such as "SkylakeX".
  /// Loads OpenBLAS if it is not yet loaded.
  std::string blas_kernel() const;
  /// Returns the CPU, followed by each GPU that can be used.
  std::vector<Device> devices() const;

  // For bindings to other languages.

  /// Sets a function that a calling thread runs about 20 times a second while it computes. If
  /// `check` throws, the work stops, and the running array function throws that exception.
  void set_interrupt_check(void (*check)());
  /// Sets a function whose text replaces the native call stack in leak reports. If `describe`
  /// returns empty text, the native stack is shown.
  void set_stack_describer(std::string (*describe)());

 private:
  friend Environment& env();

  Environment();
};

/// Returns the root context. The first call reads the `NDFUSE_` environment variables. If one
/// cannot be parsed, `env()` and every function that makes an array throw an `ArgumentError` that
/// names it.
NDFUSE_API Environment& env();

/// Returns the context that this thread has selected, which is `env()` outside any `ContextScope`.
NDFUSE_API Context current_context();

/// Makes a context the current one for this thread, for as long as the scope object lives.
class NDFUSE_API ContextScope {
 public:
  /// Selects `context` for this thread.
  [[nodiscard]] explicit ContextScope(const Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  /// Restores the context that was selected before.
  ~ContextScope();

 private:
  std::shared_ptr<detail::ContextState> selected_;
  detail::ContextState* previous_;
};

}  // namespace ndfuse

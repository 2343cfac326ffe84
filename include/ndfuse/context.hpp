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

/// The elements of an array and its views, made while `detect_leaks` was on and not yet freed.
struct LiveStorage {
  /// 0 while it is pending, and for memory that belongs to someone else.
  std::int64_t bytes = 0;
  DType dtype = float64;
  Shape shape;
  Device device;
  /// The calls that made it, one a line, innermost first.
  std::string stack;
};

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  friend auto operator<=>(const Version&, const Version&) = default;
};

/// That of the ndfuse library that is loaded.
NDFUSE_API Version version() noexcept;
/// Such as "0.1.0".
NDFUSE_API std::string to_string(Version version);

/// A handle to a memory budget, a thread cap and settings. Arrays keep the context that made them,
/// and charge it and its ancestors. All members may be called from any thread.
class NDFUSE_API Context {
 public:
  /// A new child of `current_context()`, so that a function cannot escape its caller's budget.
  Context();
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// A new child of this context. It follows this one's settings until it is given its own.
  Context child() const;

  /// Has the calls that are computing in this context or its descendants throw `CancelledError`,
  /// or if there are none, the next call. The context then works as before. It is safe in a signal
  /// handler.
  void cancel() noexcept;

  /// Whether ops stay pending so that they can fuse. Results have the same bits either way.
  bool fusion() const;
  void set_fusion(bool on);

  /// Whether vendors' libraries may be used. If not, ndfuse's own kernels run wherever it has one.
  bool helpers() const;
  void set_helpers(bool on);

  /// Whether a GPU may round the operands of float32 matrix products to TF32's 11 bits.
  bool allow_tf32() const;
  void set_allow_tf32(bool on);

  /// Where new arrays go when no device is given.
  Device default_device() const;
  void set_default_device(Device device);
  /// Whether that is the CPU.
  bool is_cpu() const { return default_device().kind == DeviceKind::cpu; }

  // Memory. A limit is this context's own; those of its ancestors hold as well.

  /// The most host memory in use, scratch included: the limit of the host group and of the CPU.
  MemoryLimit max_primary_memory() const;
  void set_max_primary_memory(LimitLike limit);

  /// The most memory in use on all GPUs together: the limit of the cuda group.
  MemoryLimit max_special_memory() const;
  void set_max_special_memory(LimitLike limit);

  /// The most memory in use on each GPU. Setting it sets the `device_limit` of them all.
  MemoryLimit max_device_memory() const;
  void set_max_device_memory(LimitLike limit);

  MemoryLimit group_limit(MemoryGroup group) const;
  void set_group_limit(MemoryGroup group, LimitLike limit);

  MemoryLimit device_limit(Device device = {}) const;
  void set_device_limit(Device device, LimitLike limit);

  /// The bytes that are live on `device`.
  std::int64_t device_counter(Device device = {}) const;
  /// The most that were live at once, since the start or `reset_device_peak`.
  std::int64_t device_peak(Device device = {}) const;
  void reset_device_peak(Device device = {});

  // Threads. These change no result's bits, but for those of BLAS, LAPACK and FFTW.

  /// The most threads at work for all of this context's operations, within the parent's cap. Each
  /// calling thread works even when they are all taken.
  int max_threads() const;
  void set_max_threads(int count);

  /// The most threads at work on one operation, within `max_threads` and the parent's cap.
  int max_master_threads() const;
  void set_max_master_threads(int count);

  /// The fewest elements that are worth a thread. A cheap pass needs several times as many.
  std::int64_t elementwise_threshold() const;
  void set_elementwise_threshold(std::int64_t elements);

  /// The fewest sub-arrays that are worth a thread, in work along an axis. At 1, threads may also
  /// share a long one.
  std::int64_t tad_threshold() const;
  void set_tad_threshold(std::int64_t sub_arrays);

  // Diagnostics.

  LogLevel log_level() const;
  void set_log_level(LogLevel level);

  /// Whether each pass is logged, with the kernels and threads that it ran on.
  bool verbose() const;
  void set_verbose(bool on);

  /// Whether every op finishes at its call.
  bool debug() const;
  void set_debug(bool on);

  /// Whether an op throws `NonFiniteError` if it makes a NaN or an infinity, rather than pass one
  /// on. Every op then finishes at its call.
  bool stop_at_non_finite() const;
  void set_stop_at_non_finite(bool on);

  bool profiling() const;
  void set_profiling(bool on);
  /// What this context and its descendants did while it was profiling.
  Profile profile() const;
  void reset_profile();

  /// Whether new storage remembers the stack that made it. What is left at exit is reported on
  /// standard error.
  bool detect_leaks() const;
  void set_detect_leaks(bool on);
  /// That of this context and its descendants, the largest first.
  std::vector<LiveStorage> live_storage() const;
  /// The same as text, which is empty if there is none.
  std::string leak_report() const;

  /// The same for all handles to one context, and unlike that of any other that is alive.
  std::uintptr_t id() const noexcept { return reinterpret_cast<std::uintptr_t>(state_.get()); }

  friend bool operator==(const Context&, const Context&) = default;

 protected:
  explicit Context(std::shared_ptr<detail::ContextState> state) noexcept;

 private:
  friend struct detail::ContextAccess;

  std::shared_ptr<detail::ContextState> state_;
};

/// The root context, which also holds what concerns the whole process.
class NDFUSE_API Environment : public Context {
 public:
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment() = default;

  /// The most freed memory that is kept for reuse, on each device. It counts against the limits
  /// of `env()`.
  MemoryLimit max_pool_memory() const;
  void set_max_pool_memory(LimitLike limit);
  /// The bytes that are kept now.
  std::int64_t pool_bytes(Device device = {}) const;
  /// Returns them all to the system.
  void trim();

  /// Replaces the sink, which by default, or if `sink` is empty, writes to standard error.
  void set_log_sink(LogSink sink);

  /// The instruction set of the CPU kernels in use, such as "avx2".
  std::string simd_target() const;
  /// Of the OpenBLAS that is in use, which these two open if nothing has.
  Version blas_version() const;
  /// The name of the kernels that it chose for this processor, such as "SkylakeX".
  std::string blas_kernel() const;
  /// The CPU, and then each GPU that can be used.
  std::vector<Device> devices() const;

  // For bindings to other languages.

  /// A thread calls `check` some 20 times a second while it computes. If that throws, the work
  /// stops, and the array function that was running throws the same.
  void set_interrupt_check(void (*check)());
  /// Leak reports show what `describe` gives in place of the native stack, unless that is empty.
  void set_stack_describer(std::string (*describe)());

 private:
  friend Environment& env();

  Environment();
};

/// Its first use reads the NDFUSE_ variables. While one cannot be parsed, this and every function
/// that makes an array throw an `ArgumentError` that names it.
NDFUSE_API Environment& env();

/// The context that this thread has selected, which is `env()` outside any scope.
NDFUSE_API Context current_context();

/// Selects a context for this thread while it is alive.
class NDFUSE_API ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  std::shared_ptr<detail::ContextState> selected_;
  detail::ContextState* previous_;
};

}  // namespace ndfuse

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ndfuse/device.hpp"
#include "ndfuse/export.hpp"

namespace ndfuse {

namespace detail {
struct ContextState;
struct ContextAccess;
}  // namespace detail

/// A number of bytes, or nothing for no limit.
using MemoryLimit = std::optional<std::int64_t>;

/// A handle to a memory budget, a thread cap and settings. Arrays keep the context that made them,
/// and charge it and its ancestors. All members may be called from any thread.
class NDFUSE_API Context {
 public:
  /// A new child of `env()`.
  Context();
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// A new child of this context. It follows this one's settings until it is given its own.
  Context child() const;

  /// Whether ops stay pending so that they can fuse. Results have the same bits either way.
  bool fusion() const;
  void set_fusion(bool on);

  /// The most threads at work, within the parent's cap.
  int max_threads() const;
  void set_max_threads(int count);

  /// The most host memory in use, scratch included.
  MemoryLimit max_primary_memory() const;
  void set_max_primary_memory(MemoryLimit limit);

  /// The bytes that are live on `device`.
  std::int64_t device_counter(Device device = {}) const;
  /// The most that were live at once, since the start or `reset_device_peak`.
  std::int64_t device_peak(Device device = {}) const;
  void reset_device_peak(Device device = {});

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

  /// Returns the freed blocks that the allocator keeps for reuse to the system.
  void trim();
  /// The instruction set of the CPU kernels in use, such as "avx2".
  std::string simd_target() const;

 private:
  friend Environment& env();
  Environment();
};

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

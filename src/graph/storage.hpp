#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/dtype.hpp"
#include "ir/region.hpp"

namespace ndfuse::ir {
class CompressedBlocks;
}

namespace ndfuse::graph {

class LeakRecord;
struct Input;
struct Node;

/// The elements that an array and its views share. It starts pending or stored, and once stored it
/// stays so, at one address.
struct Storage {
  Storage(ContextState& owner_context, Device home, DType element_type, std::int64_t element_count);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::int64_t bytes() const noexcept { return size * itemsize(dtype); }
  /// What freeing it would give back.
  std::int64_t held_bytes() const noexcept { return bytes() + adopted_bytes; }
  std::byte* address(std::int64_t offset) const noexcept {
    return data + (offset * itemsize(dtype));
  }
  /// The bytes of so many elements, from the one at `offset` on.
  ir::Region region(std::int64_t offset, std::int64_t count) const noexcept {
    return {address(offset), buffer.device_memory(), count * itemsize(dtype), device};
  }
  bool is_named() const noexcept { return handles > 0; }
  bool is_exposed() const noexcept { return exposures > 0; }
  /// The dtype as which its bytes may be read. Kernels rely on a bool being 0 or 1, but another
  /// library may write any byte for true. So exposed bools are read as uint8, and then cast.
  DType stored_dtype() const noexcept { return dtype == bool_ && is_exposed() ? uint8 : dtype; }
  /// Whether a kernel can read its bytes as they are: they need no decoding and no such cast.
  bool is_plain() const noexcept { return blocks == nullptr && stored_dtype() == dtype; }
  /// Counts it as kept alive only by pending nodes, if that is so.
  void note_if_orphan() noexcept;

  /// All the handles together hold one of these.
  std::atomic<std::int32_t> references = 1;
  std::atomic<std::int32_t> handles = 0;
  /// Parties that can write it from outside.
  std::atomic<std::int32_t> exposures = 0;
  /// Pending nodes' inputs and running passes that read it.
  std::atomic<std::int32_t> readers = 0;
  /// Cleared only after `data` is set, so that readers of stored arrays need no lock.
  std::atomic<bool> pending = false;
  std::atomic<bool> orphan = false;
  const DType dtype;
  const Device device;
  /// In elements, and 0 for compressed ones or memory that belongs to someone else.
  const std::int64_t size;
  /// The memory that `blocks` or `foreign_owner` keeps alive.
  std::int64_t adopted_bytes = 0;
  std::byte* data = nullptr;
  const std::shared_ptr<ContextState> context;
  Buffer buffer;
  std::shared_ptr<const void> foreign_owner;
  /// If it is set, only a pass can read `data`.
  std::shared_ptr<const ir::CompressedBlocks> blocks;
  std::unique_ptr<LeakRecord> leak_record;

  // Under the graph lock.
  std::unique_ptr<Node> node;
  Input* first_reader = nullptr;

  Storage* next_dead = nullptr;
};

/// Keeps storage alive.
class Ref {
 public:
  Ref() noexcept = default;
  /// The caller must know that something else refers to `storage`.
  explicit Ref(Storage& storage) noexcept : storage_(&storage) {
    storage.references.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(const Ref& other) noexcept : Ref(other.storage_ != nullptr ? Ref(*other.storage_) : Ref()) {}
  Ref(Ref&& other) noexcept : storage_(std::exchange(other.storage_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(storage_, other.storage_);
    return *this;
  }
  ~Ref() {
    if (storage_ != nullptr) release(*storage_);
  }

  /// For storage found through the graph's lists, which may be dying. Null if it is.
  static Ref if_alive(Storage& storage) noexcept;
  static void release(Storage& storage) noexcept;

  Storage* get() const noexcept { return storage_; }
  Storage* operator->() const noexcept { return storage_; }
  Storage& operator*() const noexcept { return *storage_; }
  explicit operator bool() const noexcept { return storage_ != nullptr; }

 private:
  Storage* storage_ = nullptr;
};

/// Keeps storage alive and named: the user can still ask for its values.
class Handle {
 public:
  /// New storage, with no data yet.
  Handle(ContextState& context, Device device, DType dtype, std::int64_t size);
  Handle(const Handle& other) noexcept : storage_(other.storage_) {
    storage_->handles.fetch_add(1, std::memory_order_relaxed);
  }
  Handle(Handle&& other) noexcept : storage_(std::exchange(other.storage_, nullptr)) {}
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (storage_ != nullptr) release();
  }

  Storage* operator->() const noexcept { return storage_; }
  Storage& operator*() const noexcept { return *storage_; }

 private:
  void release() noexcept;

  Storage* storage_;
};

/// While one is alive on a thread, storage that the thread releases is only queued. That keeps
/// freeing out of locks, and turns the freeing of a long graph into a loop.
class FreeLater {
 public:
  FreeLater() noexcept;
  FreeLater(const FreeLater&) = delete;
  FreeLater& operator=(const FreeLater&) = delete;
  ~FreeLater();
};

}  // namespace ndfuse::graph

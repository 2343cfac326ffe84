// `Storage`, which holds the elements behind an `Array`, and the two pointers that keep it alive. A
// `Handle` belongs to an array and makes the storage named. A `Ref` belongs to the engine, usually
// to a pending node that reads the storage.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/block_lists.hpp"
#include "core/dtype.hpp"
#include "ir/region.hpp"

namespace ndfuse::ir {
class CompressedBlocks;
}

namespace ndfuse::graph {

class LeakRecord;
struct Input;
struct Node;
struct Storage;

/// What a layer above keeps with a storage, and that is told before the storage is written.
struct WriteObserver : Noncopyable {
  virtual ~WriteObserver() = default;
  /// It is called without the graph lock if `is_observed` is set, and may record new readers.
  virtual void before_write(Storage& storage) = 0;
};

/// The elements that an array and its views share. A storage starts either pending, with a `node`,
/// or stored, with `data`. Once stored it stays so, at one address.
struct Storage : Noncopyable, Listed {
  Storage(ContextState& owner_context, Device home, DType element_type, std::int64_t element_count);
  ~Storage();

  /// The bytes of its `size` elements, whether or not they are allocated yet.
  std::int64_t bytes() const noexcept { return size * itemsize(dtype); }
  /// What freeing it would give back.
  std::int64_t held_bytes() const noexcept { return bytes() + adopted_bytes; }
  std::byte* address(std::int64_t offset) const noexcept {
    return data + (offset * itemsize(dtype));
  }
  /// The bytes of `count` elements, from the one at `offset` on.
  ir::Region region(std::int64_t offset, std::int64_t count) const noexcept {
    return {address(offset), buffer.device_memory(), count * itemsize(dtype), device};
  }
  bool is_named() const noexcept { return handles > 0; }
  /// Whether it is named, but only by *weak* handles. A front that has a garbage collector makes a
  /// handle weak once it has been an operand, since most such are temporaries that only await
  /// collection. Their values are kept as any name's are, but are computed as late as possible.
  bool is_weakly_named() const noexcept { return weak_handles > 0 && handles <= weak_handles; }
  bool is_strongly_named() const noexcept { return handles > weak_handles; }
  bool is_exposed() const noexcept { return exposures > 0; }
  /// Whether another storage may have been wrapped around its memory.
  bool may_have_alias() const noexcept { return is_exposed() || loans > 0; }
  /// The dtype as which its bytes may be read. Kernels rely on a bool being 0 or 1, but another
  /// library may write any byte for true. So exposed bools are read as uint8, and then cast.
  DType stored_dtype() const noexcept { return dtype == bool_ && is_exposed() ? uint8 : dtype; }
  /// Whether a kernel can read its bytes as they are: they need no decoding and no such cast.
  bool is_plain() const noexcept { return blocks == nullptr && stored_dtype() == dtype; }
  /// If it is stored and has no name, adds its bytes to the `orphan_bytes` of its context and of
  /// that context's ancestors. A storage is counted only once.
  void note_if_orphan() noexcept;

  /// The reference count. Each `Ref` counts as one, and all `Handle`s together count as one.
  std::atomic<std::int32_t> references = 1;
  /// The number of `Handle`s.
  std::atomic<std::int32_t> handles = 0;
  std::atomic<std::int32_t> weak_handles = 0;
  /// How many parties outside ndfuse can write it.
  std::atomic<std::int32_t> exposures = 0;
  /// How many loans of its memory are out, those for reading included.
  std::atomic<std::int32_t> loans = 0;
  /// How many inputs of pending nodes, and loads of active passes, read it.
  std::atomic<std::int32_t> readers = 0;
  /// How many readers the writes to it have had to look at: see `thin_out_readers`.
  std::atomic<std::int32_t> readers_passed = 0;
  /// The shard of the graph whose lock guards it: see shard.hpp.
  mutable std::atomic<int> shard = thread_state().shard;
  /// Cleared only after `data` is set, so that readers of stored arrays need no lock.
  std::atomic<bool> pending = false;
  /// Whether `note_if_orphan` has counted it.
  std::atomic<bool> orphan = false;
  /// Set if a tape that may still be open has a variable for it: see `is_traced`.
  std::atomic<bool> may_be_traced = false;
  std::atomic<bool> is_observed = false;
  /// What `could_run_alone` said as its node was recorded.
  bool may_run_alone = false;
  const DType dtype;
  const Device device;
  /// The number of elements. It is 0 for adopted memory: compressed elements, or someone else's.
  const std::int64_t size;
  /// The bytes that `blocks` or `foreign_owner` keeps alive.
  std::int64_t adopted_bytes = 0;
  /// Element 0, on `device`. Null while the storage is pending.
  std::byte* data = nullptr;
  /// The context whose budget pays for it.
  const std::shared_ptr<ContextState> context;
  /// Owns the memory, if ndfuse allocated it.
  Buffer buffer;
  /// Keeps someone else's memory alive.
  std::shared_ptr<const void> foreign_owner;
  /// Set if the elements are compressed. `data` then has no memory behind it, and only a pass or a
  /// gather can read it.
  std::shared_ptr<const ir::CompressedBlocks> blocks;
  /// Set only if the setting `detect_leaks` was on when its first array was made.
  std::unique_ptr<LeakRecord> leak_record;
  /// Owned by the storage. It is set at most once.
  std::atomic<WriteObserver*> observer = nullptr;
  /// Belongs to the language front: see `detail::front_object`.
  void* front_object = nullptr;

  // The graph lock guards the next five.

  /// How to compute it. Null once it is stored.
  std::unique_ptr<Node> node;
  /// The head of the list of pending nodes' inputs that read it, which `Input::next` links.
  Input* first_reader = nullptr;
  // Its place in its shard's list of exposed sources.
  Storage* previous_exposed = nullptr;
  Storage* next_exposed = nullptr;
  bool is_listed_as_exposed = false;

  /// Links the storage that a thread has queued to be freed: see `FreeLater`.
  Storage* next_dead = nullptr;
};

/// Keeps storage alive, without making it named.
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

  /// For storage that was found through the graph's lists, where it stays until its destructor has
  /// the lock. Gives null if its last reference has already gone.
  static Ref if_alive(Storage& storage) noexcept;
  /// Drops one reference. The last one frees the storage, or queues it under a `FreeLater`.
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

/// While one is alive on a thread, storage that the thread releases is only queued, and the
/// outermost one frees the queue as it ends. So nothing is freed under the graph lock, and a long
/// chain of nodes is freed by a loop, not by recursion.
class FreeLater : Noncopyable {
 public:
  FreeLater() noexcept { ++thread_.free_later_depth; }
  ~FreeLater() {
    if (thread_.free_later_depth == 1 && thread_.first_dead != nullptr) free_queue();
    --thread_.free_later_depth;
  }

 private:
  void free_queue() noexcept;

  ThreadState& thread_ = thread_state();
};

}  // namespace ndfuse::graph

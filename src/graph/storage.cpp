// Reference counting, the count of orphans' bytes, and the queue through which storage is freed.
#include "graph/storage.hpp"

#include "graph/leaks.hpp"
#include "graph/locked_graph.hpp"
#include "graph/node.hpp"

namespace ndfuse::graph {

Storage::Storage(ContextState& owner_context, Device home, DType element_type,
                 std::int64_t element_count)
    : dtype(element_type), device(home), size(element_count), context(owner_context.share()) {}

Storage::~Storage() {
  if (node) LockedGraph(*this).remove(*this);
  delete observer.load(std::memory_order_relaxed);
  if (!orphan) return;
  for (ContextState* at = context.get(); at != nullptr; at = at->parent.get()) {
    const std::int64_t left = at->orphan_bytes -= held_bytes();
    if (left < at->orphan_watermark) at->orphan_watermark = left;
  }
}

void Storage::note_if_orphan() noexcept {
  if (pending || is_named() || orphan.exchange(true)) return;
  for (ContextState* at = context.get(); at != nullptr; at = at->parent.get())
    at->orphan_bytes += held_bytes();
}

Ref Ref::if_alive(Storage& storage) noexcept {
  Ref ref;
  std::int32_t count = storage.references;
  while (count > 0 && !storage.references.compare_exchange_weak(count, count + 1)) {
  }
  if (count > 0) ref.storage_ = &storage;
  return ref;
}

void Ref::release(Storage& storage) noexcept {
  if (storage.references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const FreeLater free_now_or_later;
  storage.next_dead = static_cast<Storage*>(std::exchange(thread_state().first_dead, &storage));
}

[[gnu::flatten]] Handle::Handle(ContextState& context, Device device, DType dtype,
                                std::int64_t size)
    : storage_(new Storage(context, device, dtype, size)) {
  storage_->handles.store(1, std::memory_order_relaxed);
}

void Handle::release() noexcept {
  // A shortcut for the common case: ndfuse's own host memory, to which nothing else refers. No
  // reference can appear meanwhile, as other threads find storage in the graph's lists only while
  // it is pending.
  if (!storage_->pending && storage_->handles == 1 && storage_->references == 1 &&
      storage_->foreign_owner == nullptr && storage_->buffer.device_memory() == nullptr &&
      thread_state().free_later_depth == 0) {
    delete storage_;
    return;
  }
  if (storage_->handles.fetch_sub(1) != 1) return;
  if (storage_->references > 1) storage_->note_if_orphan();
  Ref::release(*storage_);
}

void FreeLater::free_queue() noexcept {
  // Freeing a storage releases its node's inputs, which join the queue as the depth is still 1.
  while (auto* const dead = static_cast<Storage*>(thread_.first_dead)) {
    thread_.first_dead = dead->next_dead;
    delete dead;
  }
}

}  // namespace ndfuse::graph

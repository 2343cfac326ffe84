// Writes to stored memory. A write must change no earlier result, so the pending arrays that read
// the old values are first computed, or given snapshots. Call all of these without the graph lock.
#pragma once

#include <optional>

#include "graph/deferral.hpp"
#include "graph/node.hpp"

namespace ndfuse::graph {

/// Whether no pending array or pass can need the values of `storage`, which is stored.
inline bool is_free_to_write(const Storage& storage) noexcept {
  return storage.readers == 0 && !storage.is_observed &&
         !(storage.may_have_alias() && anyone_defers());
}

/// Makes it safe to change the elements at `layout`. It evaluates `storage`, deals with the pending
/// arrays that need the old values, apart from `exempt`, and waits for the passes that read them.
void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt = nullptr);

/// Writes `value`, whose map is over `layout.shape`, to the elements at `layout`. The two may
/// overlap: the result is as if `value` were computed first. `name` is the caller's handle to the
/// storage of `value`. If it is the only one, a pending value is fused with the write and is never
/// stored.
void write(Storage& storage, const Layout& layout, Input value, std::optional<Handle> name = {});

/// Lets another library write the elements at `layout` until the matching `conceal`. Their readers
/// are dealt with as before a write. If there is no memory to keep a reader's values, it throws, or
/// with `is_for_writing` may give those values up: see `detach`.
void expose(Storage& storage, const Layout& layout, bool is_for_writing);
void conceal(Storage& storage) noexcept;

}  // namespace ndfuse::graph

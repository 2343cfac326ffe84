#pragma once

#include <optional>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// Makes it safe to change the elements at `layout`: evaluates `storage`, and whatever still needs
/// their old values, apart from `exempt`.
void prepare_write(Storage& storage, const Layout& layout, const Storage* exempt = nullptr);

/// Writes `value`, whose map is over `layout.shape`, as if it were computed first. `name` is
/// the caller's handle to it: if that is the only one, the value is never stored.
void write(Storage& storage, const Layout& layout, Input value, std::optional<Handle> name = {});

/// Lets an outsider write the elements at `layout` until the matching `conceal`. Unless that
/// `is_for_writing`, it throws rather than have a pending array lose its values.
void expose(Storage& storage, const Layout& layout, bool is_for_writing);
void conceal(Storage& storage) noexcept;

}  // namespace ndfuse::graph

#include "scopes.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

constexpr std::size_t kinds = 3;
using Scope = std::shared_ptr<detail::TaskScope>;

/// One `with` block. It holds no Python object, as a thread may drop it without the GIL.
struct Block {
  Block() noexcept { ++live_blocks; }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { --live_blocks; }

  /// Only to compare.
  const PyObject* opener = nullptr;
  Scope own;
  /// For each kind, the innermost scope of this block and those around it.
  std::array<Scope, kinds> in_force;
  /// Where its task goes back to. It is dropped at a normal exit, so that tasks which start each
  /// other build no chain.
  std::shared_ptr<Block> outer;
  /// Set if it ended out of turn, as in a generator. What still refers to it then gets `outer`.
  bool is_withdrawn = false;
};

/// What is in force on one thread.
struct Selection {
  std::shared_ptr<Block> block;
  std::array<Scope, kinds> scopes;
  std::array<std::shared_ptr<void>, kinds> selected;
};

thread_local Selection selection;

// These are used with the GIL, and never destroyed.
struct Variable {
  nb::handle get;
  nb::handle set;
};
constinit Variable variable;
constinit std::list<std::shared_ptr<Block>>* open_blocks = nullptr;

void prepare() {
  if (open_blocks != nullptr) return;
  const nb::object made =
      nb::module_::import_("contextvars").attr("ContextVar")("ndfuse", "default"_a = nb::none());
  // The import may have let another thread get here first.
  if (open_blocks != nullptr) return;
  variable = {nb::getattr(made, "get").release(), nb::getattr(made, "set").release()};
  open_blocks = new std::list<std::shared_ptr<Block>>;
}

/// It stays valid until the task next enters or leaves a block.
const std::shared_ptr<Block>& block_of_task() {
  static constinit const std::shared_ptr<Block> no_block;
  const nb::object value = nb::steal(PyObject_CallNoArgs(variable.get.ptr()));
  if (!value.is_valid()) throw nb::python_error();
  if (value.is_none()) return no_block;
  const auto* block =
      static_cast<const std::shared_ptr<Block>*>(PyCapsule_GetPointer(value.ptr(), nullptr));
  while (*block && (*block)->is_withdrawn) block = &(*block)->outer;
  return *block;
}

void set_block_of_task(std::shared_ptr<Block> block) {
  if (!block) {
    variable.set(nb::none());
    return;
  }
  variable.set(nb::capsule(new std::shared_ptr(std::move(block)), [](void* held) noexcept {
    delete static_cast<std::shared_ptr<Block>*>(held);
  }));
}

}  // namespace

void select_blocks_of_task() {
  const std::shared_ptr<Block>& block = block_of_task();
  Selection& current = selection;
  if (block == current.block) return;
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const Scope wanted = block ? block->in_force[kind] : nullptr;
    if (wanted == current.scopes[kind]) continue;
    current.selected[kind] = nullptr;
    current.scopes[kind] = wanted;
    if (wanted) current.selected[kind] = wanted->select();
  }
  current.block = block;
}

void enter_block(nb::handle opener, ScopeKind kind, std::unique_ptr<detail::TaskScope> scope) {
  prepare();
  const auto block = std::make_shared<Block>();
  block->opener = opener.ptr();
  block->own = std::move(scope);
  block->outer = block_of_task();
  if (block->outer) block->in_force = block->outer->in_force;
  if (block->own) block->in_force[static_cast<std::size_t>(kind)] = block->own;
  open_blocks->push_front(block);
  set_block_of_task(block);
  select_blocks_of_task();
}

void exit_block(nb::handle opener) {
  prepare();
  const std::shared_ptr<Block> innermost = block_of_task();
  auto found = open_blocks->end();
  for (const Block* at = innermost.get(); at != nullptr && found == open_blocks->end();
       at = at->outer.get()) {
    if (at->opener == opener.ptr())
      found = std::ranges::find(*open_blocks, at, &std::shared_ptr<Block>::get);
  }
  // An asynchronous generator may be closed by another task than the one that ran it.
  if (found == open_blocks->end())
    found = std::ranges::find(*open_blocks, opener.ptr(), &Block::opener);
  if (found == open_blocks->end()) throw ArgumentError("this with block has not been entered");
  const std::shared_ptr<Block> block = *found;
  open_blocks->erase(found);
  if (block == innermost) set_block_of_task(std::exchange(block->outer, nullptr));
  else block->is_withdrawn = true;
  select_blocks_of_task();
  const GilRelease unlocked;
  if (block->own) block->own->end();
}

}  // namespace ndfuse::python

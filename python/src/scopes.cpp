#include "scopes.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

constexpr std::size_t kinds = 3;

/// One `with` block. A thread may drop it without the GIL, so once it has ended it holds no Python
/// object.
struct Block {
  Block() noexcept { ++live_blocks; }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { --live_blocks; }

  /// Only to compare.
  const PyObject* opener = nullptr;
  std::unique_ptr<detail::TaskScope> scope;
  /// The block of its kind that its task goes back to. It is dropped at a normal exit, so that
  /// tasks which start each other build no chain.
  std::shared_ptr<Block> outer;
  /// While it is open, a token of a context variable, which only the task that opened it can use.
  nb::object token;
  /// Set if it ended out of turn, as in a generator. What still refers to it then gets `outer`.
  bool is_withdrawn = false;
};

/// The innermost block of each kind.
using Blocks = std::array<std::shared_ptr<Block>, kinds>;

/// What is in force on one thread.
struct Selection {
  Blocks blocks;
  std::array<std::shared_ptr<void>, kinds> selected;
};

thread_local Selection selection;

/// Used with the GIL, and never destroyed.
struct Shared {
  /// The context variable that holds a task's `Blocks`.
  nb::object variable;
  nb::object get;
  /// The one that tokens come from.
  nb::object probe;
  std::list<std::shared_ptr<Block>> open_blocks;
};
constinit Shared* shared = nullptr;

void prepare() {
  if (shared != nullptr) return;
  const nb::object make = nb::module_::import_("contextvars").attr("ContextVar");
  // The import may have let another thread get here first.
  if (shared != nullptr) return;
  const nb::object variable = make("ndfuse.blocks", "default"_a = nb::none());
  shared = new Shared{variable, variable.attr("get"), make("ndfuse.probe"), {}};
}

/// Whether `block` is open, and was opened by the running task rather than by one that started it.
bool is_own(Block& block) {
  if (!block.token.is_valid()) return false;
  const nb::object done =
      nb::steal(PyObject_CallMethod(shared->probe.ptr(), "reset", "O", block.token.ptr()));
  if (done.is_valid()) block.token = shared->probe.attr("set")(nb::none());
  else PyErr_Clear();
  return done.is_valid();
}

/// It stays valid until the task next enters or leaves a block.
const Blocks& blocks_of_task() {
  static constinit const Blocks no_blocks;
  const nb::object value = shared->get();
  if (value.is_none()) return no_blocks;
  return *static_cast<const Blocks*>(PyCapsule_GetPointer(value.ptr(), nullptr));
}

/// The first from `block` outwards that has not been withdrawn.
const std::shared_ptr<Block>& standing(const std::shared_ptr<Block>& block) {
  const std::shared_ptr<Block>* at = &block;
  while (*at && (*at)->is_withdrawn) at = &(*at)->outer;
  return *at;
}

void set_block_of_task(std::size_t kind, std::shared_ptr<Block> block) {
  Blocks blocks = blocks_of_task();
  blocks[kind] = std::move(block);
  shared->variable.attr("set")(nb::capsule(new Blocks(std::move(blocks)), [](void* held) noexcept {
    delete static_cast<Blocks*>(held);
  }));
}

}  // namespace

void select_blocks_of_task() {
  static constinit const std::shared_ptr<Block> no_block;
  const Blocks& blocks = blocks_of_task();
  Selection& current = selection;
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const std::shared_ptr<Block>* wanted = &standing(blocks[kind]);
    while (*wanted && !(*wanted)->scope) wanted = &standing((*wanted)->outer);
    // A deferred block is a promise not to write, which binds only the task that made it.
    if (kind == static_cast<std::size_t>(ScopeKind::deferred) && *wanted && !is_own(**wanted))
      wanted = &no_block;
    if (*wanted == current.blocks[kind]) continue;
    current.selected[kind] = nullptr;
    current.blocks[kind] = *wanted;
    if (*wanted) current.selected[kind] = (*wanted)->scope->select();
  }
}

void enter_block(nb::handle opener, ScopeKind kind, std::unique_ptr<detail::TaskScope> scope) {
  prepare();
  const auto block = std::make_shared<Block>();
  block->opener = opener.ptr();
  block->scope = std::move(scope);
  block->outer = standing(blocks_of_task()[static_cast<std::size_t>(kind)]);
  shared->open_blocks.push_front(block);
  block->token = shared->probe.attr("set")(nb::none());
  set_block_of_task(static_cast<std::size_t>(kind), block);
  select_blocks_of_task();
}

void exit_block(nb::handle opener, ScopeKind kind) {
  prepare();
  auto& open = shared->open_blocks;
  const Block* const innermost = standing(blocks_of_task()[static_cast<std::size_t>(kind)]).get();
  auto found = open.end();
  for (const Block* at = innermost; at != nullptr && found == open.end(); at = at->outer.get()) {
    if (at->opener == opener.ptr())
      found = std::ranges::find(open, at, &std::shared_ptr<Block>::get);
  }
  // An asynchronous generator may be closed by another task than the one that ran it.
  if (found == open.end()) found = std::ranges::find(open, opener.ptr(), &Block::opener);
  if (found == open.end()) throw ArgumentError("this with block has not been entered");
  const std::shared_ptr<Block> block = *found;
  open.erase(found);
  if (block.get() == innermost && is_own(*block))
    set_block_of_task(static_cast<std::size_t>(kind), std::exchange(block->outer, nullptr));
  else block->is_withdrawn = true;
  block->token.reset();
  select_blocks_of_task();
  const GilRelease unlocked;
  if (block->scope) block->scope->end();
}

}  // namespace ndfuse::python

// Replaces SuiteSparse's allocator, to charge its memory to ndfuse's budgets. There is one
// allocator for the whole process. So outside a `Charged`, each call is passed on to the previous
// allocator, and other users of SuiteSparse see no change.
#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "common.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

constinit thread_local const Budget* current = nullptr;

auto* const other_malloc = SuiteSparse_config_malloc_func_get();
auto* const other_calloc = SuiteSparse_config_calloc_func_get();
auto* const other_realloc = SuiteSparse_config_realloc_func_get();
auto* const other_free = SuiteSparse_config_free_func_get();

std::int64_t size_of(void* memory) { return static_cast<std::int64_t>(malloc_usable_size(memory)); }

/// Charges a new block, or frees it and gives null if the budget refuses. Charging after `malloc`
/// is safe, since a large block's pages have not been touched yet.
void* charged(void* memory) {
  if (memory == nullptr || current->charge(current->owner, size_of(memory))) return memory;
  std::free(memory);
  return nullptr;
}

void* own_malloc(std::size_t bytes) {
  return current != nullptr ? charged(std::malloc(bytes)) : other_malloc(bytes);
}

void* own_calloc(std::size_t count, std::size_t size) {
  return current != nullptr ? charged(std::calloc(count, size)) : other_calloc(count, size);
}

void own_free(void* memory) {
  if (current == nullptr) return other_free(memory);
  if (memory != nullptr) current->refund(current->owner, size_of(memory));
  std::free(memory);
}

void* own_realloc(void* memory, std::size_t bytes) {
  if (current == nullptr) return other_realloc(memory, bytes);
  void* const moved = own_malloc(bytes);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory, std::min(bytes, malloc_usable_size(memory)));
  own_free(memory);
  return moved;
}

[[maybe_unused]] const bool installed = [] {
  SuiteSparse_config_malloc_func_set(own_malloc);
  SuiteSparse_config_calloc_func_set(own_calloc);
  SuiteSparse_config_realloc_func_set(own_realloc);
  SuiteSparse_config_free_func_set(own_free);
  return true;
}();

}  // namespace

Charged::Charged(const Budget* budget) noexcept : previous_(std::exchange(current, budget)) {}

Charged::~Charged() { current = previous_; }

}  // namespace ndfuse::devices::cpu::suitesparse_module

// The table of all that Java refers to. Java holds no address, but an *id*: the number of a slot,
// and how often that slot had been freed. So a stale id finds nothing, and a call that has found an
// array holds a copy of it, whatever another thread closes meanwhile.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <thread>

#include "ndfuse/array.hpp"

namespace ndfuse::jni {

class Wire;

using Id = std::int64_t;

/// Set in a new id if its thread has made so much that Java should consider a collection.
inline constexpr Id check_memory_bit = Id{1} << 62U;
/// About what an array takes besides its elements.
inline constexpr std::int64_t bytes_of_a_handle = 512;

/// Anything but an array.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  /// If it is a function, calls it.
  virtual void call(Wire& /*wire*/) {}
};

/// Becomes an IllegalStateException.
struct Closed : std::exception {
  const char* what() const noexcept override {
    return "this array or object has been closed, perhaps by the end of its scope";
  }
};

struct Slot {
  std::atomic<bool> is_locked = false;
  /// No id has a generation of 0.
  std::uint32_t generation = 1;
  Array array;
  std::shared_ptr<Object> object;
};

/// Holds the lock of an id's slot, for no longer than it takes to copy something.
class LockedSlot {
 public:
  /// Throws `Closed` unless the id is live.
  explicit LockedSlot(Id id);
  LockedSlot(const LockedSlot&) = delete;
  LockedSlot& operator=(const LockedSlot&) = delete;
  ~LockedSlot() { slot_->is_locked.store(false, std::memory_order_release); }

  Slot* operator->() const noexcept { return slot_; }

 private:
  Slot* slot_;
};

Id add_slot(Array array);
Id add_slot(std::shared_ptr<Object> object);
/// Does nothing if the id is stale.
void free_slot(Id id) noexcept;
/// An upper bound on the slots in use.
std::int64_t slots_in_use() noexcept;

/// The array of `id`, for use as an operand. Its name becomes weak, as most operands in Java are
/// temporaries that will not be freed before the next collection.
Array operand_of(Id id);

template <class Kind>
std::shared_ptr<Kind> object_of(Id id) {
  auto found = std::dynamic_pointer_cast<Kind>(LockedSlot(id)->object);
  if (!found) throw Closed();
  return found;
}

}  // namespace ndfuse::jni

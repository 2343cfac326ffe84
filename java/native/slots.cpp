// Slots come in chunks that are never freed. Each thread keeps a few free ones, so that threads
// seldom meet at the list of the rest.
#include "slots.hpp"

#include <mutex>
#include <vector>

#include "ndfuse/front.hpp"

namespace ndfuse::jni {
namespace {

constexpr std::uint32_t chunk_size = 1U << 14U;
/// A slot that has been used so often is retired, lest an old id come true again.
constexpr std::uint32_t generations = 1U << 30U;
constexpr std::size_t batch = 256;
constexpr std::int64_t bytes_between_checks = std::int64_t{1} << 20U;

constinit std::array<std::atomic<Slot*>, 1U << 16U> chunks = {};

struct Spare {
  std::mutex mutex;
  /// Its capacity is that of all chunks, so giving a slot back cannot fail.
  std::vector<std::uint32_t> slots;
  std::uint32_t made = 0;
  std::atomic<std::int64_t> lent = 0;
};

/// Never destroyed, since Java's threads may outlast the library's statics.
Spare& spare() {
  static auto* const only = new Spare;
  return *only;
}

struct OwnSlots {
  OwnSlots() = default;
  OwnSlots(const OwnSlots&) = delete;
  OwnSlots& operator=(const OwnSlots&) = delete;
  ~OwnSlots() { give_back(count); }

  void give_back(std::size_t how_many) noexcept {
    Spare& all = spare();
    const std::scoped_lock lock(all.mutex);
    all.slots.insert(all.slots.end(), slots.data() + count - how_many, slots.data() + count);
    all.lent -= static_cast<std::int64_t>(how_many);
    count -= how_many;
  }

  void refill() {
    Spare& all = spare();
    const std::scoped_lock lock(all.mutex);
    if (all.slots.size() < batch) {
      if (all.made / chunk_size == chunks.size()) throw std::bad_alloc();
      all.slots.reserve(std::bit_ceil(all.made + chunk_size));
      chunks[all.made / chunk_size] = new Slot[chunk_size];
      for (std::uint32_t i = 0; i < chunk_size; ++i) all.slots.push_back(all.made++);
    }
    std::copy(all.slots.end() - batch, all.slots.end(), slots.begin());
    all.slots.resize(all.slots.size() - batch);
    all.lent += batch;
    count = batch;
  }

  std::array<std::uint32_t, 2 * batch> slots = {};
  std::size_t count = 0;
  std::int64_t unchecked_bytes = 0;
};
thread_local OwnSlots own_slots;

Slot& lock(std::uint32_t index) noexcept {
  Slot& slot = chunks[index / chunk_size].load(std::memory_order_acquire)[index % chunk_size];
  while (slot.is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  return slot;
}

void unlock(Slot& slot) noexcept { slot.is_locked.store(false, std::memory_order_release); }

/// Null unless the id is live.
Slot* lock_if_live(Id id) noexcept {
  if (id == 0) return nullptr;
  Slot& slot = lock(static_cast<std::uint32_t>(id));
  if (slot.generation == ((id & ~check_memory_bit) >> 32U)) return &slot;
  unlock(slot);
  return nullptr;
}

Id add(Array&& array, std::shared_ptr<Object>&& object, std::int64_t bytes) {
  OwnSlots& own = own_slots;
  if (own.count == 0) own.refill();
  const std::uint32_t index = own.slots[--own.count];
  Slot& slot = lock(index);
  slot.array = std::move(array);
  slot.object = std::move(object);
  const Id id = (Id{slot.generation} << 32U) | index;
  unlock(slot);
  own.unchecked_bytes += std::min(bytes, bytes_between_checks) + bytes_of_a_handle;
  if (own.unchecked_bytes < bytes_between_checks) return id;
  own.unchecked_bytes = 0;
  return id | check_memory_bit;
}

}  // namespace

LockedSlot::LockedSlot(Id id) : slot_(lock_if_live(id)) {
  if (slot_ == nullptr) throw Closed();
}

Id add_slot(Array array) {
  const std::int64_t bytes = array.nbytes();
  return add(std::move(array), nullptr, bytes);
}

// The size of an object is not known, and factors may be large.
Id add_slot(std::shared_ptr<Object> object) {
  return add({}, std::move(object), bytes_between_checks);
}

void free_slot(Id id) noexcept {
  Slot* const slot = lock_if_live(id);
  if (slot == nullptr) return;
  // These are destroyed after the unlock, as that may take long or call Java.
  const Array array = std::move(slot->array);
  const std::shared_ptr<Object> object = std::move(slot->object);
  const bool is_retired = ++slot->generation == generations;
  unlock(*slot);
  if (is_retired) return;
  OwnSlots& own = own_slots;
  if (own.count == own.slots.size()) own.give_back(batch);
  own.slots[own.count++] = static_cast<std::uint32_t>(id);
}

std::int64_t slots_in_use() noexcept { return spare().lent; }

Array operand_of(Id id) {
  Array x = LockedSlot(id)->array;
  detail::weaken(x);
  return x;
}

}  // namespace ndfuse::jni

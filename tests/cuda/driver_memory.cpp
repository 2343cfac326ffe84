// Device memory is mapped with no access, except while queued work uses it. It starts as garbage,
// lies between guard pages, and exists from when its stream allocates it to when one frees it.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <span>

#include "driver.hpp"

struct CUmemPoolHandle_st {  // NOLINT(readability-identifier-naming): cuda.h names it
  int device = 0;
  cuuint64_t used = 0;
  cuuint64_t reserved = 0;
};

namespace stand_in {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t alignment = 256;
constexpr std::size_t capacity = std::size_t{1} << 30U;
constexpr std::byte garbage{0xcd};

std::size_t rounded(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

struct Allocation {
  CUmemoryPool pool;
  std::span<std::byte> pages;
  std::span<std::byte> data;
  bool exists = false;

  void allow(int access) const { mprotect(pages.data(), pages.size(), access); }
  bool has_clean_margins() const {
    const auto is_clean = [](std::byte byte) { return byte == garbage; };
    return std::all_of(pages.data(), data.data(), is_clean) &&
           std::all_of(data.data() + data.size(), pages.data() + pages.size(), is_clean);
  }
};

auto* const allocations = new std::map<CUdeviceptr, Allocation>;
auto* const pinned = new std::map<const std::byte*, std::vector<std::byte>>;

Allocation* find(CUdeviceptr address, std::size_t bytes = 1) {
  auto found = allocations->upper_bound(address);
  if (found == allocations->begin()) return nullptr;
  --found;
  return address + bytes <= found->first + found->second.data.size() ? &found->second : nullptr;
}

bool is_pinned(const void* address, std::size_t bytes) {
  auto found = pinned->upper_bound(static_cast<const std::byte*>(address));
  if (found == pinned->begin()) return false;
  --found;
  return static_cast<const std::byte*>(address) + bytes <= found->first + found->second.size();
}

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

/// `places` are its ends on the device.
CUresult queue_copy(CUstream stream, void* to, const void* from, std::size_t bytes,
                    const std::vector<CUdeviceptr>& places) {
  if (std::ranges::any_of(places,
                          [&](CUdeviceptr place) { return find(place, bytes) == nullptr; })) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return enqueue(stream, [=] { with_access(-1, places, [&] { std::memcpy(to, from, bytes); }); });
}

Allocation* allocate(CUmemoryPool pool, std::size_t bytes) {
  if (bytes > capacity - pool->used) return nullptr;
  const std::size_t size = rounded(bytes, page);
  auto* const pages = static_cast<std::byte*>(mmap(nullptr, size + (2 * page), PROT_NONE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                      page;
  std::byte* const data = pages + size - rounded(bytes, alignment);
  pool->used += bytes;
  pool->reserved = std::max(pool->reserved, pool->used);
  ++stand_in_controls.allocations;
  const Allocation made = {pool, {pages, size}, {data, bytes}};
  return &allocations->emplace(reinterpret_cast<CUdeviceptr>(data), made).first->second;
}

void bring_about(CUdeviceptr address) {
  Allocation* const allocation = find(address);
  if (allocation == nullptr) return;
  allocation->exists = true;
  allocation->allow(PROT_READ | PROT_WRITE);
  std::ranges::fill(allocation->pages, garbage);
  allocation->allow(PROT_NONE);
}

void release(CUdeviceptr address) {
  const Allocation allocation = allocations->extract(address).mapped();
  if (!allocation.exists)
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, "memory was freed before it was allocated");
  munmap(allocation.pages.data() - page, allocation.pages.size() + (2 * page));
  allocation.pool->used -= allocation.data.size();
  --stand_in_controls.allocations;
}

}  // namespace

void with_access(int device, const std::vector<CUdeviceptr>& addresses,
                 const std::function<void()>& work) {
  std::vector<const Allocation*> used;
  for (const CUdeviceptr address : addresses) {
    if (is_pinned(pointer(address), 1)) continue;
    const Allocation* allocation = find(address);
    if (allocation == nullptr || !allocation->exists ||
        (device >= 0 && allocation->pool->device != device)) {
      return fault(CUDA_ERROR_ILLEGAL_ADDRESS, "an address is not in live memory of the device");
    }
    used.push_back(allocation);
  }
  for (const Allocation* allocation : used) allocation->allow(PROT_READ | PROT_WRITE);
  work();
  if (!std::ranges::all_of(used, &Allocation::has_clean_margins)) {
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, "a write went outside its allocation");
  }
  for (const Allocation* allocation : used) allocation->allow(PROT_NONE);
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return enter(__func__, Needs::context, [&] {
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (properties->location.id != 0) return CUDA_ERROR_NOT_SUPPORTED;
    static auto* const pools = new std::deque<CUmemPoolHandle_st>;
    *pool = &pools->emplace_back(properties->location.id);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute /*attribute*/,
                               void* /*value*/) {
  return enter(__func__, Needs::context, [] { return CUDA_SUCCESS; });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return enter(__func__, Needs::context, [&] {
    *static_cast<cuuint64_t*>(value) =
        attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT ? pool->used : pool->reserved;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep_bytes) {
  return enter(__func__, Needs::context, [&] {
    pool->reserved = std::clamp<cuuint64_t>(keep_bytes, pool->used, pool->reserved);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    const Allocation* const made = allocate(pool, bytes);
    if (made == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<CUdeviceptr>(made->data.data());
    return enqueue(stream, [at = *address] { bring_about(at); });
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    if (!allocations->contains(address)) return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, [address] { release(address); });
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return enter(__func__, Needs::context, [&] {
    static constinit std::array<CUmemPoolHandle_st, device_count> plain = {{{0}, {1}}};
    const Allocation* const made = allocate(&plain.at(current_device()), bytes);
    if (made == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
    bring_about(*address = reinterpret_cast<CUdeviceptr>(made->data.data()));
    return CUDA_SUCCESS;
  });
}

/// It waits for no work, as the driver does not promise to.
CUresult cuMemFree(CUdeviceptr address) {
  return enter(__func__, Needs::context, [&] {
    return allocations->contains(address) ? (release(address), CUDA_SUCCESS)
                                          : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return enter(__func__, Needs::nothing, [&] { return *bytes = capacity, CUDA_SUCCESS; });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    if (find(to, bytes) == nullptr) return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream,
                   [=] { with_access(-1, {to}, [&] { std::memset(pointer(to), byte, bytes); }); });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enter(__func__, Needs::context,
               [&] { return queue_copy(stream, pointer(to), pointer(from), bytes, {to, from}); });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute /*attribute*/,
                               CUdeviceptr address) {
  return enter(__func__, Needs::context, [&] {
    const Allocation* allocation = find(address);
    if (allocation == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *static_cast<int*>(value) = allocation->pool->device;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return enter(__func__, Needs::context, [&] {
    std::vector<std::byte> memory(bytes);
    std::byte* const first = memory.data();
    pinned->emplace(first, std::move(memory));
    *address = first;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFreeHost(void* address) {
  return enter(__func__, Needs::context, [&] {
    return pinned->erase(static_cast<std::byte*>(address)) == 1 ? CUDA_SUCCESS
                                                                : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    return is_pinned(from, bytes) ? queue_copy(stream, pointer(to), from, bytes, {to})
                                  : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enter(__func__, Needs::context, [&] {
    return is_pinned(to, bytes) ? queue_copy(stream, to, pointer(from), bytes, {from})
                                : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*target*/, CUdeviceptr from,
                           CUcontext /*source*/, size_t bytes, CUstream stream) {
  return enter(__func__, Needs::context,
               [&] { return queue_copy(stream, pointer(to), pointer(from), bytes, {to, from}); });
}
// NOLINTEND(readability-identifier-naming)

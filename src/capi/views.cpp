// The C functions that index, assign to, reshape and join arrays.
#include "capi/call.hpp"
#include "capi/substitutes.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

Key key_of(const ndf_key& key) {
  switch (choice("ndf_key_kind", key.kind, NDF_KEY_SLICE, NDF_KEY_ARRAY)) {
    case NDF_KEY_POSITION: return key.position;
    case NDF_KEY_NEWAXIS: return newaxis;
    case NDF_KEY_ELLIPSIS: return ellipsis;
    case NDF_KEY_ARRAY: return array_of(key.array);
    default:
      return slice(key.has_start != 0 ? std::optional(key.start) : none,
                   key.has_stop != 0 ? std::optional(key.stop) : none,
                   key.step != 0 ? key.step : 1);
  }
}

std::vector<Key> keys_of(const ndf_key* keys, int32_t count) {
  std::vector<Key> all;
  // The caller's `ndf_key` may be of another version, so step by each key's own `struct_size`.
  const auto* next = reinterpret_cast<const char*>(keys);
  while (all.size() < list_of(keys, count).size()) {
    all.push_back(key_of(fields_of(reinterpret_cast<const ndf_key*>(next))));
    next += struct_size_of(next);
  }
  return all;
}

}  // namespace

ndf_status ndf_get_at(const ndf_array* x, const ndf_key* keys, int32_t count, ndf_array** out) {
  return make(out, [&] { return substitutes::select_at(array_of(x), keys_of(keys, count)); });
}

ndf_status ndf_set_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value) {
  return run([&] { set_at(destination_of(x), keys_of(keys, count), operand_of(value)); });
}

ndf_status ndf_add_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value) {
  return run([&] { add_at(destination_of(x), keys_of(keys, count), operand_of(value)); });
}

ndf_status ndf_assign(const ndf_array* x, const ndf_array* value) {
  return run([&] {
    std::visit([&](const auto& given) { destination_of(x).assign(given); }, value_of(value));
  });
}

ndf_status ndf_reshape(const ndf_array* x, const int64_t* shape, int32_t ndim, ndf_array** out) {
  return make(out, [&] { return reshape(array_of(x), dims_of(shape, ndim)); });
}

ndf_status ndf_broadcast_to(const ndf_array* x, const int64_t* shape, int32_t ndim,
                            ndf_array** out) {
  return make(out, [&]() -> Array { return broadcast_to(array_of(x), dims_of(shape, ndim)); });
}

ndf_status ndf_permute_dims(const ndf_array* x, const int64_t* axes, int32_t count,
                            ndf_array** out) {
  return make(out, [&]() -> Array { return permute_dims(array_of(x), dims_of(axes, count)); });
}

ndf_status ndf_expand_dims(const ndf_array* x, const int64_t* axes, int32_t count,
                           ndf_array** out) {
  return make(out, [&]() -> Array { return expand_dims(array_of(x), dims_of(axes, count)); });
}

ndf_status ndf_squeeze(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out) {
  return make(out, [&]() -> Array { return squeeze(array_of(x), axes_of(axes, count)); });
}

ndf_status ndf_flip(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out) {
  return make(out, [&]() -> Array { return flip(array_of(x), {axes_of(axes, count)}); });
}

ndf_status ndf_matrix_transpose(const ndf_array* x, ndf_array** out) {
  return make(out, [&]() -> Array { return matrix_transpose(array_of(x)); });
}

ndf_status ndf_concat(const ndf_array* const* arrays, int32_t count, int64_t axis,
                      ndf_array** out) {
  return make(out, [&] { return concat(arrays_of(arrays, count), {axis}); });
}

ndf_status ndf_stack(const ndf_array* const* arrays, int32_t count, int64_t axis, ndf_array** out) {
  return make(out, [&] { return stack(arrays_of(arrays, count), {axis}); });
}

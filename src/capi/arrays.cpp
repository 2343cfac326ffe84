// The C functions that make arrays, get at their elements, and share their memory.
#include "capi/call.hpp"
#include "functions/array/outside_owner.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/dlpack.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/print.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct ndf_loan {
  std::shared_ptr<void> value;
};

namespace {

CreateOptions creating(const ndf_create_options* options) {
  const ndf_create_options given = fields_of(options);
  CreateOptions own = {.dtype = optional_dtype(given.dtype),
                       .device = optional_device(given.device)};
  if (given.order != 0)
    own.order = choice<Order>("ndf_order", given.order, NDF_ORDER_C, NDF_ORDER_F);
  return own;
}

AsarrayOptions converting(const ndf_create_options* options, std::optional<bool> copies) {
  const auto [dtype, device, order] = creating(options);
  return {.dtype = dtype, .device = device, .copy = copies, .order = order};
}

/// An array over the caller's memory. Throws unless `nbytes` is exactly what the shape needs.
Array host_view(const void* data, std::size_t nbytes, DType dtype, const Shape& shape) {
  Array view = wrap(const_cast<void*>(nbytes == 0 ? data : present(data)), dtype, shape);
  if (std::cmp_not_equal(nbytes, view.nbytes()))
    fail<ShapeError>("shape ", shape, " of ", dtype, " takes ", view.nbytes(), " bytes, not ",
                     nbytes);
  return view;
}

}  // namespace

void ndf_array_free(ndf_array* x) { delete x; }
void ndf_loan_free(ndf_loan* loan) { delete loan; }

ndf_status ndf_scalar_bool(int32_t value, ndf_array** out) {
  return make(out, [&] { return Scalar(value != 0); });
}
ndf_status ndf_scalar_int(int64_t value, ndf_array** out) {
  return make(out, [&] { return Scalar(value); });
}
ndf_status ndf_scalar_uint(uint64_t value, ndf_array** out) {
  return make(out, [&] { return Scalar(value); });
}
ndf_status ndf_scalar_real(double value, ndf_array** out) {
  return make(out, [&] { return Scalar(value); });
}
ndf_status ndf_scalar_complex(double real, double imag, ndf_array** out) {
  return make(out, [&] { return Scalar(std::complex(real, imag)); });
}

ndf_status ndf_empty(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out) {
  return make(out, [&] { return empty(dims_of(shape, ndim), creating(options)); });
}

ndf_status ndf_zeros(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out) {
  return make(out, [&] { return zeros(dims_of(shape, ndim), creating(options)); });
}

ndf_status ndf_ones(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                    ndf_array** out) {
  return make(out, [&] { return ones(dims_of(shape, ndim), creating(options)); });
}

ndf_status ndf_full(const int64_t* shape, int32_t ndim, const ndf_array* fill_value,
                    const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] {
    CreateOptions own = creating(options);
    const Array* const typed = std::get_if<Array>(&value_of(fill_value));
    if (!own.dtype && typed != nullptr) own.dtype = typed->dtype();
    return full(dims_of(shape, ndim), scalar_of(fill_value), own);
  });
}

ndf_status ndf_arange(const ndf_array* start, const ndf_array* stop, const ndf_array* step,
                      const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] {
    const CreateOptions own = creating(options);
    return arange(scalar_of(start), scalar_of(stop), scalar_of(step), {own.dtype, own.device});
  });
}

ndf_status ndf_linspace(const ndf_array* start, const ndf_array* stop, int64_t num,
                        const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] {
    const CreateOptions own = creating(options);
    return linspace(scalar_of(start), scalar_of(stop), num, {own.dtype, own.device});
  });
}

ndf_status ndf_eye(int64_t n_rows, int64_t n_cols, int64_t k, const ndf_create_options* options,
                   ndf_array** out) {
  return make(out, [&] {
    const CreateOptions own = creating(options);
    return asarray(eye(n_rows, n_cols, {k, own.dtype, own.device}), {.order = own.order});
  });
}

ndf_status ndf_asarray(const ndf_array* x, const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] {
    return std::visit([&](const auto& value) { return asarray(value, converting(options, none)); },
                      value_of(x));
  });
}

ndf_status ndf_copy(const ndf_array* x, const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] { return asarray(array_of(x), converting(options, true)); });
}

ndf_status ndf_from_host(const void* data, size_t nbytes, ndf_dtype dtype, const int64_t* shape,
                         int32_t ndim, const ndf_create_options* options, ndf_array** out) {
  return make(out, [&] {
    const Array view = host_view(data, nbytes, to_dtype(dtype), dims_of(shape, ndim));
    return detail::copy_in(data, view.dtype(), view.shape(), converting(options, none));
  });
}

ndf_status ndf_to_host(const ndf_array* x, ndf_dtype dtype, void* data, size_t nbytes) {
  return run([&] {
    const Array values = array_of(x);
    detail::copy_out(values, host_view(data, nbytes, to_dtype(dtype), values.shape()).dtype(),
                     data);
  });
}

ndf_status ndf_wrap(void* data, ndf_dtype dtype, const int64_t* shape, int32_t ndim,
                    const ndf_wrap_options* options, ndf_array** out) {
  return guarded(
      Place::current(),
      [&] {
        const ndf_wrap_options given = fields_of(options);
        const auto owner = std::make_shared<OutsideOwner<void>>();
        WrapOptions own = {.read_only = given.read_only != 0,
                           .owner = owner,
                           .device = optional_device(given.device).value_or(Device{})};
        if (given.strides != nullptr) own.strides = dims_of(given.strides, ndim);
        const Shape lengths = dims_of(shape, ndim);
        if (std::ranges::count(lengths, 0) == 0) present(data);
        *out =
            new ndf_array{wrap(data, to_dtype(dtype), lengths, own)};  // NOLINT(*-exception-at-new)
        owner->release = given.release;
        owner->user = given.user;
      },
      out);
}

ndf_status ndf_borrow(const ndf_array* x, int32_t writes, void** data, ndf_loan** loan) {
  return make(loan, [&] {
    present(data);
    std::shared_ptr<void> memory =
        writes != 0 ? borrow(destination_of(x), Access::write) : borrow(array_of(x), Access::read);
    *data = memory.get();
    return memory;
  });
}

ndf_status ndf_to_dlpack(const ndf_array* x, uintptr_t stream, DLManagedTensorVersioned** out) {
  const auto waiting = stream == NDF_NO_STREAM ? none : std::optional(stream);
  return guarded(Place::current(), [&] { *out = to_dlpack(array_of(x), {waiting}); }, out);
}

ndf_status ndf_from_dlpack(DLManagedTensorVersioned* tensor, ndf_array** out) {
  return make(out, [&] { return from_dlpack(present(tensor)); });
}

ndf_status ndf_array_describe(const ndf_array* x, ndf_array_info* info) {
  return run([&] {
    const Array array = array_of(x);
    ndf_array_info own = {};
    own.dtype = from_dtype(array.dtype());
    own.ndim = array.ndim();
    own.size = array.size();
    own.nbytes = array.nbytes();
    std::ranges::copy(array.shape(), own.shape);
    std::ranges::copy(array.strides(), own.strides);
    to_string(array.device()).copy(own.device, sizeof own.device - 1);
    own.is_read_only = array.is_read_only();
    own.is_pending = array.is_pending();
    write_fields(info, own);
  });
}

ndf_status ndf_to_string(const ndf_array* x, const char** text) {
  return make_text(text, [&] { return to_string(array_of(x)); });
}

ndf_status ndf_explain(const ndf_array* x, const char** text) {
  return make_text(text, [&] { return explain(array_of(x)); });
}

ndf_status ndf_eval(const ndf_array* const* arrays, int32_t count) {
  return run([&] { eval(arrays_of(arrays, count)); });
}

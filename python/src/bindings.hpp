#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <optional>
#include <string>

#include "gil.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/limit.hpp"
#include "objects.hpp"
#include "scopes.hpp"

namespace nb = nanobind;

namespace ndfuse::python {

using namespace nb::literals;

/// Lives around every call from Python into the module.
struct Entry {
  Entry() { follow_task(); }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  /// Python may stop a daemon thread inside any Python code that the call runs.
  ~Entry() {
    if (is_exiting) [[unlikely]]
      sleep_if_stopped();
  }
};

struct EntryWithoutGil {
  Entry entry;
  GilRelease unlocked;
};

/// For calls that may compute or wait.
using WithoutGil = nb::call_guard<EntryWithoutGil>;

/// An argument that looks as if `asarray` would take it. Converting it may still raise.
struct ArrayLike {
  nb::handle object;

  /// Its elements, to write or view if it is an `Array`.
  Array array() const;
  /// The same only to read them, which is cheaper for a scalar or a part of a complex array.
  Array values() const;
};

/// An array that a function writes to. Nothing is converted, since a write to a copy would be lost.
struct Destination {
  nb::handle object;
};

/// A computed result. Python gets a scalar if it has rank 0.
struct Computed {
  Array array;
};

/// An `ArrayLike` as an operand: Python's own numbers stay weak.
class Argument {
 public:
  explicit Argument(ArrayLike value);
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;
  ~Argument() = default;

  const Operand& operand() const noexcept { return operand_; }
  /// Gives up the array, so that a conversion's result loses its name.
  Array take_array() noexcept { return std::move(converted_); }

 private:
  Array converted_;
  Operand operand_ = false;
};

struct DeviceLike;

/// Lets nanobind add members to the type of arrays. It has no class for a type that has a caster.
using ArrayClass = nb::class_<ArrayInstance>;

using ArrayObject = nb::typed<nb::object, Array>;

/// `original` if `result` is that same array, so that `is` tells whether a copy was made.
ArrayObject same_or_new(nb::handle original, Array result);

/// Null until a program first asks NumPy to check for floating-point errors. Then a callable that
/// tells whether it does.
inline constinit PyObject* error_checks = nullptr;

/// Whether the program has asked NumPy to raise or report floating-point errors just now. Only
/// NumPy's own arithmetic does that, so it gets the work.
inline bool numpy_checks_errors() {
  return error_checks != nullptr && nb::handle(error_checks)().is(Py_True);
}

/// Applies an op to `ArrayLike` objects.
nb::object call_op(Op op, std::span<const nb::handle> given);

/// `astype`, as a function and as a method.
ArrayObject cast_object(ArrayLike x, DType dtype, bool copy, DeviceLike device);

/// The Python object of a dtype.
struct DTypeObject {
  DType dtype;
};

/// The Python object of a device.
struct DeviceObject {
  Device device;
};

bool looks_like_array(nb::handle object) noexcept;
/// A bool, int, float or complex. Subclasses, such as NumPy's float64, and scalars of the dtypes
/// that those four stand for, count only if `subclasses`.
std::optional<Scalar> plain_number(nb::handle object, bool subclasses);
/// A plain number, or the value of anything that converts to an array of rank 0.
Scalar number_from(ArrayLike value);
nb::object to_python(const Scalar& value);

nb::handle dtype_object(DType dtype);
std::optional<DType> dtype_from(nb::handle object) noexcept;
/// Returns false if `object` is no integer. One past 64 bits is out of range for every use, so it
/// is clipped.
bool append_integer(nb::handle object, Dims& dims);
std::optional<Dims> dims_from(nb::handle object) noexcept;
inline Axes axes_from(const std::optional<Dims>& axes) { return axes ? Axes(*axes) : Axes(); }
/// "C" or "F", in either case; None and "K" leave the order open.
std::optional<Order> order_from(const std::optional<std::string>& name);

/// An iterator over `sequence[0]` up to `sequence[length - 1]`.
nb::object iterate(nb::handle sequence, std::int64_t length);

Array array_from(nb::handle object, AsarrayOptions options = {});
/// The object's memory. `copied` tells whether it had to be copied to be usable.
Array import_buffer(nb::handle object, bool& copied);
Array import_dlpack(nb::handle object);
/// Whether it has a NumPy dtype that ndfuse lacks, such as one of dates, text or records.
bool has_foreign_dtype(nb::handle object);
/// Throws if it is a masked array with an element masked.
void refuse_masked(nb::handle object);

/// A `memoryview`, for `__array__`.
nb::object memory_view(nb::handle array);

void bind_errors();
void bind_dtypes(nb::module_& module);
ArrayClass make_array_type(nb::module_& module);
void make_scalar_types(nb::module_& module);
void bind_dispatchers(nb::module_& module);
void bind_math(nb::module_& module);
void bind_array(nb::module_& module, ArrayClass& type);
void bind_methods(ArrayClass& type);
void bind_pickling(ArrayClass& type);
void bind_protocols(nb::module_& module, ArrayClass& type);
/// Whether an operator should leave the work to `other`: as NumPy's would, or since it holds
/// what ndfuse has no dtype for.
bool outranks_arrays(nb::handle other);
void bind_indexing(nb::module_& module);
/// The ops of one namespace of the op table.
void bind_ops(nb::module_& module, std::string_view space);
void bind_elementwise(nb::module_& module);
void bind_dlpack(nb::module_& module, ArrayClass& type);
void bind_creation(nb::module_& module);
void bind_manipulation(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_joining(nb::module_& module);
void bind_splitting(nb::module_& module);
void bind_sorting(nb::module_& module);
void bind_cumulative(nb::module_& module);
void bind_statistics(nb::module_& module);
void bind_comparison(nb::module_& module);
void bind_type_info(nb::module_& module);
void bind_products(nb::module_& module);
void bind_blas(nb::module_& module);
void bind_linalg(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_random(nb::module_& module);
void bind_autodiff(nb::module_& module);
void bind_nn(nb::module_& module);
void bind_optimizers(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_diagnostics(nb::module_& module);
void bind_context(nb::module_& module);
void bind_environment(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_io(nb::module_& module, nb::module_& sparse_module);
void bind_compression(nb::module_& module);
void bind_shape_info(nb::module_& module, ArrayClass& array);
void bind_cuda(nb::module_& module);

/// A device given as an object or a name. Reading it may raise.
struct DeviceLike {
  nb::handle object;

  /// Nothing for None.
  std::optional<Device> device() const;
};

/// A memory limit given as bytes, text or None. Reading it may raise.
struct LimitArgument {
  nb::handle object;

  MemoryLimit bytes() const;
};

/// Sets the Python error that goes with the exception being handled.
void raise_in_python() noexcept;

}  // namespace ndfuse::python

namespace nanobind::detail {

/// Gives `Entry` to each function that names no guard. Every function and property that is bound
/// has a `scope` or `is_method` among its annotations, so none can be forgotten.
template <class Info>
struct WithEntry : Info {
  using call_guard =
      std::conditional_t<std::is_void_v<typename Info::call_guard>,
                         nanobind::call_guard<ndfuse::python::Entry>, typename Info::call_guard>;
};
template <class... Rest>
struct func_extra_info<scope, Rest...> : WithEntry<func_extra_info<Rest...>> {};
template <class... Rest>
struct func_extra_info<is_method, Rest...> : WithEntry<func_extra_info<Rest...>> {};

template <>
struct type_caster<ndfuse::Array> {
  NB_TYPE_CASTER(ndfuse::Array, const_name("ndfuse._core.Array"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) {
    if (!ndfuse::python::is_ours(source)) return false;
    ndfuse::python::follow_task();
    value = ndfuse::python::array_of(source);
    return true;
  }
  static handle from_cpp(ndfuse::Array x, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return ndfuse::python::new_array(std::move(x)).release();
  }
};

template <>
struct type_caster<ndfuse::python::Computed> {
  NB_TYPE_CASTER(ndfuse::python::Computed, const_name("ndfuse._core.Array"))

  static handle from_cpp(Value result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return ndfuse::python::new_result(std::move(result.array)).release();
  }
};

template <>
struct type_caster<ndfuse::python::Destination> {
  NB_TYPE_CASTER(ndfuse::python::Destination, const_name("ndfuse._core.Array"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return ndfuse::python::is_array(source);
  }
};

template <>
struct type_caster<ndfuse::python::ArrayLike> {
  NB_TYPE_CASTER(ndfuse::python::ArrayLike, const_name("ndfuse._typing.ArrayLike"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return ndfuse::python::looks_like_array(source);
  }
};

template <>
struct type_caster<ndfuse::python::DeviceLike> {
  NB_TYPE_CASTER(ndfuse::python::DeviceLike, const_name("ndfuse._typing.DeviceLike"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};

template <>
struct type_caster<ndfuse::python::LimitArgument> {
  NB_TYPE_CASTER(ndfuse::python::LimitArgument, const_name("ndfuse._typing.LimitLike"))
  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};

template <>
struct type_caster<ndfuse::DType> {
  NB_TYPE_CASTER(ndfuse::DType, io_name("ndfuse._typing.DTypeLike", "ndfuse._core.DType"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto dtype = ndfuse::python::dtype_from(source);
    if (dtype) value = *dtype;
    return dtype.has_value();
  }
  static handle from_cpp(ndfuse::DType dtype, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return ndfuse::python::dtype_object(dtype).inc_ref();
  }
};

template <>
struct type_caster<ndfuse::Dims> {
  NB_TYPE_CASTER(ndfuse::Dims, io_name("ndfuse._typing.ShapeLike", "tuple[int, ...]"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    auto dims = ndfuse::python::dims_from(source);
    if (dims) value = std::move(*dims);
    return dims.has_value();
  }
  static handle from_cpp(const ndfuse::Dims& dims, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    PyObject* items = PyTuple_New(static_cast<Py_ssize_t>(dims.size()));
    for (std::size_t i = 0; items != nullptr && i < dims.size(); ++i) {
      PyTuple_SetItem(items, static_cast<Py_ssize_t>(i), PyLong_FromLongLong(dims[i]));
    }
    return items;
  }
};

}  // namespace nanobind::detail

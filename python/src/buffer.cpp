// The buffer protocol, in both directions.
#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "ndfuse/access.hpp"
#include "ndfuse/creation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// The `struct` module's codes, by dtype.
constexpr std::array<const char*, 15> formats = {"?", "b", "h", "i", "l", "B",  "H", "I",
                                                 "L", "e", "",  "f", "d", "Zf", "Zd"};

struct Export {
  std::shared_ptr<void> memory;
  Dims shape;
  Dims byte_strides;
};

bool has_layout(const Array& x, int flags) {
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  if (asks(PyBUF_F_CONTIGUOUS)) return x.is_contiguous(Order::f);
  if (asks(PyBUF_ANY_CONTIGUOUS)) return x.is_contiguous(Order::c) || x.is_contiguous(Order::f);
  return x.is_contiguous(Order::c) || (asks(PyBUF_STRIDES) && !asks(PyBUF_C_CONTIGUOUS));
}

/// The storage is exposed even if the array is read-only, since NumPy's `ufunc.at` and SciPy's
/// `overwrite_a` write to read-only views too.
void fill_buffer(nb::handle self, Py_buffer& view, int flags) {
  Array x = array_of(self);
  const bool writable = (flags & PyBUF_WRITABLE) != 0;
  const bool read_only = x.is_read_only();
  // To keep its strides, all that lies between its elements would be decoded too.
  if (x.kind() == ArrayKind::compressed && !writable) x = copy(x);
  if (x.device() != Device{}) {
    throw DeviceError("the array is on " + to_string(x.device()) +
                      "; move it with to_device('cpu')");
  }
  if (x.dtype() == bfloat16)
    throw DTypeError("a buffer cannot hold bfloat16; use astype or DLPack");
  if (!has_layout(x, flags))
    throw ArgumentError("the array is not contiguous as the consumer needs");
  auto held = std::make_unique<Export>(nullptr, x.shape(), x.strides());
  for (std::int64_t& stride : held->byte_strides) stride *= itemsize(x.dtype());
  {
    const GilRelease unlocked;
    held->memory = borrow(x, writable ? Access::write : Access::exposed_read);
  }
  static char nothing = 0;
  const bool shaped = (flags & PyBUF_ND) != 0;
  view = {};
  view.buf = x.size() == 0 ? &nothing : held->memory.get();
  view.obj = self.inc_ref().ptr();
  view.len = x.nbytes();
  view.itemsize = itemsize(x.dtype());
  view.readonly = read_only ? 1 : 0;
  view.ndim = shaped ? x.ndim() : 1;
  if ((flags & PyBUF_FORMAT) != 0)
    view.format = const_cast<char*>(formats.at(static_cast<std::size_t>(x.dtype())));
  if (shaped && x.ndim() > 0) view.shape = held->shape.data();
  if ((flags & PyBUF_STRIDES) == PyBUF_STRIDES && x.ndim() > 0)
    view.strides = held->byte_strides.data();
  view.internal = held.release();
}

/// `numpy.asarray` drops whatever error the buffer protocol raises and tries `__array__`, which
/// would start a cancelled pass again. This is the error that it dropped, and the array it was for.
constinit thread_local PyObject* dropped_error = nullptr;
constinit thread_local const PyObject* dropped_for = nullptr;

void keep_for_array_protocol(const PyObject* self) {
  PyObject* const error = PyErr_GetRaisedException();
  Py_XDECREF(std::exchange(dropped_error, Py_NewRef(error)));
  dropped_for = self;
  PyErr_SetRaisedException(error);
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  try {
    const Entry entry;
    Py_CLEAR(dropped_error);
    fill_buffer(self, *view, flags);
    return 0;
  } catch (const ArgumentError& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  } catch (const DTypeError& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  } catch (const std::exception&) {
    raise_in_python();
    keep_for_array_protocol(self);
  }
  view->obj = nullptr;
  return -1;
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) noexcept {
  delete static_cast<Export*>(view->internal);
}

/// Holds another object's buffer. The last array to need it may die on any thread.
struct Import {
  explicit Import(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  }
  Import(const Import&) = delete;
  Import& operator=(const Import&) = delete;
  ~Import() {
    if (!nb::is_alive()) return;
    const GilAcquire locked;
    PyBuffer_Release(&view);
  }

  Py_buffer view = {};
};

DType dtype_of_format(std::string_view format, std::int64_t size) {
  const std::string_view code =
      format.substr(std::min(format.find_first_not_of("@=<>!"), format.size()));
  const auto is_one_of = [&](std::string_view letters) {
    return code.size() == 1 && letters.find(code) != std::string_view::npos;
  };
  for (std::size_t index = 0; index < formats.size(); ++index) {
    const auto dtype = static_cast<DType>(index);
    bool matches = dtype != bfloat16 && code == formats[index];
    if (dtype >= int8 && dtype <= uint64) matches = is_one_of(dtype <= int64 ? "bhilqn" : "BHILQN");
    if (matches && itemsize(dtype) == size) return dtype;
  }
  throw DTypeError("asarray: elements of buffer format '" + std::string(format) +
                   "' are not supported");
}

/// Copies elements that cannot be read in place, as bytes, reversing each part of one if `swapped`.
Array copy_bytewise(const Py_buffer& view, DType dtype, Shape shape, Strides strides,
                    bool swapped) {
  Array copied = empty(shape, {.dtype = dtype, .device = Device{}});
  if (copied.size() == 0) return copied;
  const std::int64_t part = dtype >= complex64 ? view.itemsize / 2 : view.itemsize;
  shape.push_back(view.itemsize / part);
  shape.push_back(part);
  strides.push_back(part);
  strides.push_back(swapped ? -1 : 1);
  const auto* first = static_cast<const std::uint8_t*>(view.buf) + (swapped ? part - 1 : 0);
  const GilRelease unlocked;
  wrap(borrow(copied, Access::write).get(), uint8, shape)
      .assign(wrap(first, shape, {.strides = strides}));
  return copied;
}

}  // namespace

void add_buffer_slots(Slots& slots) {
  slots.push_back(slot(Py_bf_getbuffer, get_buffer));
  slots.push_back(slot(Py_bf_releasebuffer, release_buffer));
}

nb::object memory_view(nb::handle array) {
  if (dropped_error != nullptr && dropped_for == array.ptr()) {
    PyErr_SetRaisedException(std::exchange(dropped_error, nullptr));
    throw nb::python_error();
  }
  nb::object view = nb::steal(PyMemoryView_FromObject(array.ptr()));
  if (view.is_valid()) return view;
  Py_CLEAR(dropped_error);
  throw nb::python_error();
}

Array import_buffer(nb::handle object, bool& copied) {
  // NumPy offers a single date or duration as its raw bytes.
  if (has_foreign_dtype(object)) {
    throw DTypeError(std::string("asarray: elements of dtype ") +
                     nb::str(nb::getattr(object, "dtype")).c_str() +
                     " are not numbers of any ndfuse dtype; convert them with astype first");
  }
  refuse_masked(object);
  const auto imported = std::make_shared<Import>(object);
  const Py_buffer& view = imported->view;
  const std::string_view format = view.format != nullptr ? view.format : "B";
  const DType dtype = dtype_of_format(format, view.itemsize);
  const Shape shape(std::span<const std::int64_t>(view.shape, view.ndim));
  Strides strides = shape;
  if (view.strides != nullptr) std::copy_n(view.strides, view.ndim, strides.begin());
  else
    PyBuffer_FillContiguousStrides(view.ndim, view.shape, strides.data(),
                                   static_cast<int>(view.itemsize), 'C');

  const bool swapped = view.itemsize > 1 && (format.starts_with('>') || format.starts_with('!'));
  const std::int64_t alignment = dtype >= complex64 ? view.itemsize / 2 : view.itemsize;
  copied = swapped || reinterpret_cast<std::uintptr_t>(view.buf) % alignment != 0 ||
           std::ranges::any_of(strides,
                               [&](std::int64_t stride) { return stride % view.itemsize != 0; });
  if (copied) return copy_bytewise(view, dtype, shape, strides, swapped);
  for (std::int64_t& stride : strides) stride /= view.itemsize;
  return wrap(view.buf, dtype, shape,
              {.strides = strides, .read_only = view.readonly != 0, .owner = imported});
}

}  // namespace ndfuse::python

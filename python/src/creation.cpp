#include "ndfuse/creation.hpp"

#include "define.hpp"
#include "ndfuse/autodiff.hpp"

namespace ndfuse::python {
namespace {

using OptionalDType = std::optional<DType>;
using OptionalOrder = const std::optional<std::string>&;

/// Binds a function of `Leading` arguments and `CreateOptions`. `convert` reads those arguments,
/// and gives the call to make without the GIL.
template <class... Leading, class Convert, class... Names>
void bind_creator(nb::module_& module, const char* name, const char* doc, Convert convert,
                  Names... names) {
  module.def(
      name,
      [convert](Leading... leading, OptionalDType dtype, DeviceLike device, OptionalOrder order) {
        const CreateOptions options = {
            .dtype = dtype, .device = device.device(), .order = order_from(order)};
        const auto create = convert(leading...);
        const MaybeWithoutGil unlocked;
        return create(options);
      },
      names..., "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
      "order"_a = nb::none(), doc);
}

void bind_filled(nb::module_& module, const std::string& name, const std::string& doc,
                 Array (*shaped)(const Shape&, const CreateOptions&),
                 Array (*like)(const Array&, const CreateOptions&)) {
  bind_creator<const Shape&>(
      module, name.c_str(), ("A new array " + doc).c_str(),
      [shaped](const Shape& shape) {
        return [=](const CreateOptions& options) { return shaped(shape, options); };
      },
      "shape"_a);
  bind_creator<ArrayLike>(
      module, (name + "_like").c_str(), ("An array like the one given, " + doc).c_str(),
      [like](ArrayLike x) {
        return [like, model = x.array()](const CreateOptions& options) {
          return like(model, options);
        };
      },
      "x"_a);
}

/// The `fill_value` of `full`. One through which a gradient is being taken stays an array.
class FillValue {
 public:
  explicit FillValue(ArrayLike given) {
    if (is_ours(given.object) && given.values().size() == 1 &&
        detail::is_differentiated(given.values()))
      traced_ = given.values();
    else number_ = number_from(given);
  }

  /// The result of `make(number)`.
  template <class Make>
  Array in(const Make& make) const {
    Array result = make(number_);
    if (traced_) result.assign(*traced_);
    return result;
  }

 private:
  Scalar number_ = 0;
  std::optional<Array> traced_;
};

void bind_full(nb::module_& module) {
  bind_creator<const Shape&, ArrayLike>(
      module, "full", "A new array of one value.",
      [](const Shape& shape, ArrayLike fill) {
        const OptionalDType own =
            plain_number(fill.object, false) ? OptionalDType() : fill.array().dtype();
        return [=, value = FillValue(fill)](CreateOptions options) {
          if (!options.dtype) options.dtype = own;
          return value.in([&](const Scalar& number) { return full(shape, number, options); });
        };
      },
      "shape"_a, "fill_value"_a);
  bind_creator<ArrayLike, ArrayLike>(
      module, "full_like", "An array like the one given, of one value.",
      [](ArrayLike x, ArrayLike fill) {
        return [model = x.array(), value = FillValue(fill)](const CreateOptions& options) {
          return value.in([&](const Scalar& number) { return full_like(model, number, options); });
        };
      },
      "x"_a, "fill_value"_a);
}

void bind_ranges(nb::module_& module) {
  module.def(
      "arange",
      [](ArrayLike start, std::optional<ArrayLike> stop, ArrayLike step, OptionalDType dtype,
         DeviceLike device) {
        const Scalar first = stop ? number_from(start) : 0;
        const Scalar end = number_from(stop.value_or(start));
        const Scalar stride = number_from(step);
        const ArangeOptions options = {.dtype = dtype, .device = device.device()};
        const MaybeWithoutGil unlocked;
        return arange(first, end, stride, options);
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, nb::kw_only(), "dtype"_a = nb::none(),
      "device"_a = nb::none(), "Values from the start up to but not including `stop`, by `step`.");
  module.def(
      "linspace",
      [](ArrayLike start, ArrayLike stop, std::int64_t num, OptionalDType dtype, DeviceLike device,
         bool endpoint) {
        const Scalar first = number_from(start);
        const Scalar last = number_from(stop);
        const LinspaceOptions options = {
            .dtype = dtype, .device = device.device(), .endpoint = endpoint};
        const MaybeWithoutGil unlocked;
        return linspace(first, last, num, options);
      },
      "start"_a, "stop"_a, "num"_a, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(),
      "endpoint"_a = true, "`num` evenly spaced values from the start to the stop.");
  module.def(
      "eye",
      [](std::int64_t n_rows, std::optional<std::int64_t> n_cols, Diagonal diagonal,
         OptionalDType dtype, DeviceLike device) {
        const EyeOptions options = {.k = diagonal.k, .dtype = dtype, .device = device.device()};
        const MaybeWithoutGil unlocked;
        return eye(n_rows, n_cols.value_or(n_rows), options);
      },
      "n_rows"_a, "n_cols"_a = nb::none(), nb::kw_only(), "k"_a = 0, "dtype"_a = nb::none(),
      "device"_a = nb::none(), "A matrix with ones on diagonal `k`, and zeros elsewhere.");
}

}  // namespace

void bind_creation(nb::module_& module) {
  bind_filled(module, "empty", "with unspecified values.", empty, empty_like);
  bind_filled(module, "zeros", "of zeros.", zeros, zeros_like);
  bind_filled(module, "ones", "of ones.", ones, ones_like);
  bind_full(module);
  bind_ranges(module);
  module.def(
      "asarray",
      [](nb::handle object, OptionalDType dtype, DeviceLike device, std::optional<bool> copy,
         OptionalOrder order) {
        return same_or_new(object,
                           array_from(object, {dtype, device.device(), copy, order_from(order)}));
      },
      "obj"_a.none(), "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
      "copy"_a = nb::none(), "order"_a = nb::none(),
      "An array from numbers, nested sequences or another array. Another library's memory is "
      "copied "
      "unless `copy` is False.");
  module.def(
      "copy",
      [](ArrayLike x, OptionalOrder order) {
        return array_from(x.object, {.copy = true, .order = order_from(order)});
      },
      "x"_a, nb::kw_only(), "order"_a = nb::none(),
      "A writable array with the same values and storage of its own.");
}

}  // namespace ndfuse::python

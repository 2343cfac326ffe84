// `einsum` as a sequence of matrix products. subscripts.cpp parses the string and
// contraction_order.cpp picks the order. Here each pair of operands is reshaped and multiplied.
#include "functions/linalg/multiply.hpp"
#include "functions/linalg/subscripts.hpp"

namespace ndfuse {
namespace {

using linalg::joined;
using linalg::LabelSet;
using linalg::set_of;

/// An array with a different label for each axis. No axis has length 1.
struct Tensor {
  Array array;
  Dims labels;

  /// The tensor's labels that are in `wanted`, in the order of its axes.
  Dims among(const LabelSet& wanted) const {
    Dims found;
    for (const std::int64_t label : labels) {
      if (wanted[label]) found.push_back(label);
    }
    return found;
  }

  /// The axis of each label. A label that the tensor lacks gives its rank.
  Dims axes_of(Dims wanted) const {
    for (std::int64_t& label : wanted) label = std::ranges::find(labels, label) - labels.begin();
    return wanted;
  }

  Shape shape_of(const Dims& wanted) const { return select(array.shape(), axes_of(wanted)); }

  /// A view with one axis for each of `wanted`. The axis has length 1 if the tensor lacks the
  /// label.
  Array arranged(const Dims& wanted) const {
    Layout layout = {{}, {}, layout_of(array).offset};
    for (const std::int64_t axis : axes_of(wanted)) {
      layout.shape.push_back(axis < array.ndim() ? array.shape(axis) : 1);
      layout.strides.push_back(axis < array.ndim() ? array.strides()[axis] : 0);
    }
    return view_of(array, std::move(layout));
  }

  Tensor summed_to(const LabelSet& kept) const {
    const Dims summed = axes_of(among(~kept));
    return summed.empty() ? *this : Tensor{sum(array, {summed, array.dtype()}), among(kept)};
  }
};

/// A view of `x` as a `Tensor`. Axes of length 1 are dropped, and a repeated label, as in "ii",
/// takes the diagonal.
Tensor labelled(const Array& x, const Dims& labels) {
  Tensor tensor;
  Layout layout = {{}, {}, layout_of(x).offset};
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    if (!contains(tensor.labels, labels[axis])) {
      tensor.labels.push_back(labels[axis]);
      layout.shape.push_back(x.shape()[axis]);
      layout.strides.push_back(0);
    }
    layout.strides[tensor.axes_of({labels[axis]})[0]] += x.strides()[axis];
  }
  tensor.array = view_of(x, std::move(layout));
  return tensor;
}

/// The product of `a` and `b`, summed over every label that is not `kept`. Shared labels become the
/// batch of a matrix product if they are kept, and its inner axis if not.
Tensor contracted(Tensor a, Tensor b, const LabelSet& kept) {
  a = a.summed_to(kept | set_of(b.labels));
  b = b.summed_to(kept | set_of(a.labels));
  const LabelSet shared = set_of(a.labels) & set_of(b.labels);
  const Dims batch = a.among(shared & kept);
  const Dims inner = a.among(shared & ~kept);
  const Dims rows = a.among(~shared);
  const Dims cols = b.among(~shared);
  const Dims labels = joined(joined(batch, rows), cols);
  const Shape shape = joined(a.shape_of(joined(batch, rows)), b.shape_of(cols));
  checked_size("einsum", shape, a.array.dtype());
  if (inner.empty() || (rows.empty() && cols.empty())) {
    const Dims all = joined(labels, inner);
    return Tensor{a.arranged(all) * b.arranged(all), all}.summed_to(kept);
  }
  const auto matrices = [&](const Tensor& x, const Dims& down, const Dims& across) {
    return reshape(
        x.arranged(joined(joined(batch, down), across)),
        joined(x.shape_of(batch), {product(x.shape_of(down)), product(x.shape_of(across))}));
  };
  return {reshape(linalg::multiplied(matrices(a, rows, inner), matrices(b, inner, cols)), shape),
          labels};
}

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  const ApiCall call("einsum", subscripts, std::span(operands));
  const linalg::Subscripts parsed(subscripts, operands);
  DType dtype = operands[0].dtype();
  for (const Array& x : operands) {
    require_on("einsum", x, operands[0].device());
    dtype = result_type(dtype, x.dtype());
  }
  Shape shape = parsed.output;
  for (std::int64_t& label : shape) label = parsed.lengths[label];
  checked_size("einsum", shape, dtype);
  if (std::ranges::any_of(operands, [](const Array& x) { return x.size() == 0; }))
    return zeros(shape, {.dtype = dtype, .device = operands[0].device()});

  Array result = compound([&] {
    std::vector<Tensor> list(operands.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      list[i] = labelled(operands[i], parsed.inputs[i]);
      list[i].array = as_dtype(list[i].array, is_half(dtype) ? float32 : dtype);
    }
    for (const auto& [first, second] : linalg::contraction_order(parsed, operands)) {
      const Tensor a = list[first];
      const Tensor b = list[second];
      list.erase(list.begin() + second);
      list.erase(list.begin() + first);
      LabelSet kept = set_of(parsed.output);
      for (const Tensor& other : list) kept |= set_of(other.labels);
      list.push_back(contracted(a, b, kept));
    }
    const Array last = list[0].summed_to(set_of(parsed.output)).arranged(parsed.output);
    return &storage_of(last) == &storage_of(operands[0]) ? copy(last) : as_dtype(last, dtype);
  });
  if (call.checks())
    ApiCall::check("einsum", result, std::vector<Operand>(operands.begin(), operands.end()));
  return result;
}

std::optional<Array> detail::einsum_view(std::string_view subscripts, const Array& x) {
  const linalg::Subscripts parsed(subscripts, {x});
  if (x.size() == 0 || x.ndim() == 0 || set_of(parsed.inputs[0]) != set_of(parsed.output))
    return {};
  return labelled(x, parsed.inputs[0]).arranged(parsed.output);
}

std::vector<std::pair<int, int>> einsum_path(std::string_view subscripts,
                                             const std::vector<Array>& operands) {
  const ApiCall call("einsum_path", subscripts, std::span(operands));
  return linalg::contraction_order(linalg::Subscripts(subscripts, operands), operands);
}

}  // namespace ndfuse

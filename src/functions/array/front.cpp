// Numbers by value, and the bookkeeping of views, for the fronts of other languages.
#include "ndfuse/front.hpp"

#include <cstring>

#include "core/log.hpp"
#include "elementwise/kernel.hpp"
#include "graph/perishable.hpp"
#include "graph/write.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::detail {
namespace {

using Given = std::variant<Number, Scalar>;

Number number_of(const Cell& cell, DType dtype) {
  Number number = {dtype};
  std::memcpy(number.bytes, cell.bytes, sizeof number.bytes);
  return number;
}

/// As `common_dtype`: plain numbers count last, and only by their kind.
DType promoted(std::span<const Given> operands) {
  DType common = bool_;
  for (const Given& operand : operands) {
    if (const auto* number = std::get_if<Number>(&operand))
      common = result_type(common, number->dtype);
  }
  for (const Given& operand : operands) {
    if (const auto* plain = std::get_if<Scalar>(&operand)) common = result_type(common, *plain);
  }
  return common;
}

/// Whether `apply` would do more with `operand` than cast it to `dtype`: compare it exactly, or
/// choose its float by its own size.
bool needs_care(Op op, const Given& operand, DType common, DType dtype) {
  if (const auto* plain = std::get_if<Scalar>(&operand))
    return op == Op::pow || (is_integer(dtype) && !fits(*plain, dtype));
  const ops::Rule rule = ops::row(op).rule;
  return (rule == ops::Rule::comparison && dtype == float64 &&
          std::get<Number>(operand).dtype == uint64) ||
         (rule == ops::Rule::real_floating && is_integer(common));
}

/// Null unless the index is valid, and this thread can reach the element with no pass.
std::byte* address_of(const Array& x, std::span<const std::int64_t> position) {
  const graph::Storage& storage = storage_of(x);
  const Layout& layout = layout_of(x);
  if (position.size() != layout.rank() || storage.pending || !storage.is_plain() ||
      devices::backend_of(storage.device).kernels == nullptr || is_watched())
    return nullptr;
  std::int64_t offset = layout.offset;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const std::int64_t extent = layout.shape[axis];
    const std::int64_t index = position[axis] + (position[axis] < 0 ? extent : 0);
    if (index < 0 || index >= extent) return nullptr;
    offset += index * layout.strides[axis];
  }
  graph::require_intact(storage);
  return storage.address(offset);
}

void copy_element(std::byte* to, const std::byte* from, DType dtype) {
  if (itemsize(dtype) == 8) std::memcpy(to, from, 8);
  else std::memcpy(to, from, itemsize(dtype));
}

}  // namespace

bool try_read(const Array& x, std::span<const std::int64_t> position, Number& element) {
  const std::byte* const address = address_of(x, position);
  if (address == nullptr) return false;
  element.dtype = storage_of(x).dtype;
  copy_element(element.bytes, address, element.dtype);
  return true;
}

bool try_write(const Array& x, std::span<const std::int64_t> position, const Given& value) {
  const graph::Storage& storage = storage_of(x);
  const auto* const number = std::get_if<Number>(&value);
  if (state_of(x).read_only || storage.readers != 0 || graph::anyone_defers() ||
      (number != nullptr && number->dtype != storage.dtype))
    return false;
  std::byte* const address = address_of(x, position);
  if (address == nullptr) return false;
  copy_element(address,
               number != nullptr
                   ? number->bytes
                   : ops::to_cell("assign", std::get<Scalar>(value), storage.dtype).bytes,
               storage.dtype);
  return true;
}

Number read_number(const Array& x) {
  const ApiCall call("item", x);
  Cell cell = invoke(ReadElement{}, x);
  if (x.dtype() == bool_) cell = ops::cast_cell(cell, bool_, uint8);
  return number_of(cell, x.dtype());
}

Number to_number(const Scalar& value, DType dtype) {
  return number_of(ops::to_cell("scalar", value, dtype), dtype);
}

Scalar to_scalar(const Number& number) { return ops::to_scalar(number.bytes, number.dtype); }

Array to_array(const Number& number) {
  Array x = invoke(Empty{{}, number.dtype, {}});
  std::memcpy(storage_of(x).data, number.bytes, itemsize(number.dtype));
  return x;
}

std::optional<Number> apply_to_numbers(Op op, std::span<const Given> operands) {
  const ops::KernelTable* const kernels = devices::cpu_backend().kernels;
  if (op == Op::where || kernels == nullptr || is_watched()) return {};
  const DType common = promoted(operands);
  const std::optional<DType> dtype = ops::operand_dtype(op, common);
  if (!dtype || ops::widens(op, *dtype)) return {};
  std::array<Cell, 3> cells;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (needs_care(op, operands[i], common, *dtype)) return {};
    const auto* number = std::get_if<Number>(&operands[i]);
    if (number == nullptr)
      cells[i] = ops::to_cell(ops::row(op).info.name, std::get<Scalar>(operands[i]), *dtype);
    else if (number->dtype == *dtype) std::memcpy(cells[i].bytes, number->bytes, sizeof(Cell));
    else kernels->cast(*dtype, number->dtype)(cells[i].bytes, number->bytes, nullptr, nullptr, 1);
  }
  Number result = {ops::result_dtype(op, *dtype)};
  kernels->op(*dtype == bool_ ? ops::on_bools(op) : op, *dtype)(result.bytes, cells[0].bytes,
                                                                cells[1].bytes, cells[2].bytes, 1);
  return result;
}

void*& front_object(const Array& x) noexcept { return storage_of(x).front_object; }

bool is_sole_handle(const Array& x) noexcept {
  const graph::Storage& storage = storage_of(x);
  return ArrayAccess::is_only_copy(x) && storage.handles == 1 && !storage.is_exposed();
}

void expose_for_good(const Array& x) {
  graph::Storage& storage = storage_of(x);
  if (storage.blocks) return;
  // The address may be used to reach any element of the storage.
  graph::expose(storage, storage.size > 0 ? Layout{{storage.size}, {1}} : layout_of(x), false);
}

Array with_access(const Array& x, bool read_only) {
  return ArrayAccess::make(state_of(x).storage, Layout(layout_of(x)), read_only);
}

std::optional<Array> as_view_of(const Array& x, const Array& wrapped) {
  const graph::Storage& storage = storage_of(x);
  if (storage.pending || storage.dtype != wrapped.dtype() || wrapped.size() == 0) return {};
  const std::byte* const first = evaluated_data(wrapped);
  const Footprint reach(first, wrapped.shape(), wrapped.strides(), wrapped.dtype());
  const auto begin = reinterpret_cast<std::uintptr_t>(storage.data);
  const std::int64_t item = itemsize(storage.dtype);
  if (reach.begin < begin || reach.end > begin + storage.bytes() ||
      (reach.begin - begin) % item != 0) {
    return {};
  }
  return view_of(x, {wrapped.shape(), wrapped.strides(), (first - storage.data) / item},
                 wrapped.is_read_only());
}

void log_message(std::string message) { log(LogLevel::trace, std::move(message)); }

}  // namespace ndfuse::detail

// Numbers by value, and the bookkeeping of views, for the fronts of other languages.
#include "ndfuse/front.hpp"

#include <cstring>

#include "core/log.hpp"
#include "elementwise/kernel.hpp"
#include "functions/array/rewrite.hpp"
#include "graph/collector.hpp"
#include "graph/perishable.hpp"
#include "graph/write.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse::detail {
namespace {

using Given = std::variant<Number, Scalar>;

Number number_of(const Cell& cell, DType dtype) {
  Number number = {dtype};
  std::memcpy(number.bytes, cell.bytes, sizeof number.bytes);
  return number;
}

Scalar value_of(const NumberOperand& x) { return ops::to_scalar(x.bytes, x.dtype); }

/// As `common_dtype`: a plain number counts only by its kind.
DType promoted(const NumberOperand& a, const NumberOperand& b) {
  if (a.is_weak == b.is_weak) return result_type(a.dtype, b.dtype);
  const auto& [weak, strong] = a.is_weak ? std::tie(a, b) : std::tie(b, a);
  return kind_of(weak.dtype) <= kind_of(strong.dtype) ? strong.dtype
                                                      : result_type(strong.dtype, value_of(weak));
}

/// Whether `apply` would do more with `operand` than cast it to `dtype`: compare it exactly, or
/// choose its float by its own size.
bool needs_care(Op op, const NumberOperand& operand, DType common, DType dtype) {
  if (operand.is_weak && operand.dtype == int64) {
    std::int64_t value = 0;
    std::memcpy(&value, operand.bytes, sizeof value);
    return (value < 0 || value > INT8_MAX) && is_integer(dtype) && !fits(value, dtype);
  }
  if (operand.is_weak) return operand.dtype == uint64 && is_integer(dtype) && dtype != uint64;
  const ops::Rule rule = ops::row(op).rule;
  return (rule == ops::Rule::comparison && dtype == float64 && operand.dtype == uint64) ||
         (rule == ops::Rule::real_floating && is_integer(common));
}

/// A rewritten power of a `float32` or `float64`. Returns false for any other.
bool raise_number(const NumberOperand& base, DType dtype, double exponent, Number& result) {
  const auto raise = [&](auto x) {
    std::memcpy(&x, base.bytes, sizeof x);
    x = power_by_formula(x, exponent);
    std::memcpy(result.bytes, &x, sizeof x);
    result.dtype = dtype;
    return true;
  };
  return base.dtype == dtype && (dtype == float64 ? raise(0.0) : dtype == float32 && raise(0.0F));
}

/// For each op and dtype, the dtype that it computes in and the one that it gives, if it needs only
/// one kernel.
constexpr auto dtypes_of_ops = [] {
  std::array<std::array<std::optional<std::array<DType, 2>>, dtype_count>, ops::op_count> table;
  for (const ops::Row& row : ops::table) {
    for (std::size_t common = 0; common < dtype_count; ++common) {
      const Op op = row.info.op;
      const std::optional<DType> dtype = ops::operand_dtype(op, static_cast<DType>(common));
      if (dtype && !ops::widens(op, *dtype))
        table[static_cast<std::size_t>(op)][common] =
            std::optional(std::array{*dtype, ops::result_dtype(op, *dtype)});
    }
  }
  return table;
}();

/// Null unless the index is valid, and this thread can reach the element with no pass.
std::byte* address_of(const Array& x, std::span<const std::int64_t> position) {
  const graph::Storage& storage = storage_of(x);
  const Layout& layout = layout_of(x);
  if (position.size() != layout.rank() || !may_run_small(x)) return nullptr;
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
  if (state_of(x).read_only || !graph::is_free_to_write(storage) ||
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
  if (Number element; layout_of(x).rank() == 0 && try_read(x, {}, element)) return element;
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

std::optional<DirectAccess> direct_access(const Array& x) {
  const graph::Storage& storage = storage_of(x);
  if (!may_run_small(x) || storage.size == 0) return std::nullopt;
  return DirectAccess{stored_data(x),
                      {&storage.may_be_traced, &storage.is_observed},
                      {&storage.readers, &storage.exposures, &storage.loans}};
}

const void* elements_at_hand(const Array& x) {
  return may_run_small(x) && is_contiguous(layout_of(x)) ? stored_data(x) : nullptr;
}

std::optional<Array> try_pick(const Array& x, const Array& indices) {
  return Pick{std::array{&indices}}.read(x);
}

bool apply_to_numbers(Op op, std::span<const NumberOperand> operands, Number& result) {
  const ops::KernelTable* const kernels = devices::cpu_backend().kernels;
  const NumberOperand& last = operands.back();
  const DType common = operands[0].dtype == last.dtype ? last.dtype : promoted(operands[0], last);
  const auto& dtypes = dtypes_of_ops[static_cast<std::size_t>(op)][index_of(common)];
  if (!dtypes || kernels == nullptr || is_watched()) return false;
  const auto [dtype, given] = *dtypes;
  if (operands[0].is_weak && last.is_weak && (op == Op::pow || !is_real_float(dtype))) return false;
  if (op == Op::pow && last.is_weak) {
    const Scalar exponent = value_of(last);
    if (exponent.real() == 2 && exponent.imag() == 0) op = Op::square;
    else if (is_rewritten_power(dtype, exponent.real()))
      return raise_number(operands[0], dtype, exponent.real(), result);
  }
  std::array<Cell, 2> cells;
  std::array<const std::byte*, 2> data = {operands[0].bytes, last.bytes};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].dtype == dtype) continue;
    if (needs_care(op, operands[i], common, dtype)) return false;
    kernels->cast(dtype, operands[i].dtype)(cells[i].bytes, data[i], nullptr, nullptr, 1);
    data[i] = cells[i].bytes;
  }
  result.dtype = given;
  kernels->op(dtype == bool_ ? ops::on_bools(op) : op, dtype)(result.bytes, data[0], data[1],
                                                              nullptr, 1);
  return true;
}

void set_long_work_hook(void (*hook)() noexcept) noexcept { long_work_hook = hook; }

std::int64_t bytes_in_use() { return root_context().host.used() + root_context().all_gpus.used(); }

void set_garbage_collector(void (*collect)() noexcept) noexcept {
  graph::collect_garbage = collect;
}

void*& front_object(const Array& x) noexcept { return storage_of(x).front_object; }

bool is_sole_handle(const Array& x) noexcept {
  const graph::Storage& storage = storage_of(x);
  return ArrayAccess::is_only_copy(x) && storage.handles == 1 && !storage.is_exposed();
}

void weaken(const Array& x) noexcept {
  const ArrayState& state = state_of(x);
  if (state.storage->pending && !state.is_weak.exchange(true)) ++state.storage->weak_handles;
}

bool is_worth_replacing(const Array& x, long copies) {
  const graph::Storage& storage = storage_of(x);
  return (storage.pending || storage.readers > 0) && storage.handles == 1 &&
         ArrayAccess::copies(x) == copies && !x.is_read_only() && !storage.may_have_alias() &&
         !storage.is_observed && !storage.may_be_traced && x.size() == storage.size &&
         storage.context.get() == &this_context();
}

void expose_for_good(const Array& x) {
  graph::Storage& storage = storage_of(x);
  if (storage.blocks) return;
  require_untraced("taking an array's values out of ndfuse", x);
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

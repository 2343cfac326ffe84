// Keeps a tape's entries, and runs them backward.
#include "primitives/autodiff/tape.hpp"

#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/reduction.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::autodiff {
namespace {

/// Sums the axes of `term` that `shape` lacks or has with length 1, and repeats its own such axes.
Array fitted(Array term, const Shape& shape) {
  const std::int64_t extra = term.ndim() - std::ssize(shape);
  Dims summed;
  Shape kept;
  for (std::int64_t axis = 0; axis < term.ndim(); ++axis) {
    const bool is_summed = axis < extra || shape[axis - extra] == 1;
    if (is_summed && term.shape()[axis] != 1) summed.push_back(axis);
    if (axis >= extra) kept.push_back(is_summed ? 1 : term.shape()[axis]);
  }
  if (!summed.empty()) term = sum(std::move(term), {.axis = summed, .keepdims = true});
  if (term.shape() != kept) term = reshape(std::move(term), kept);
  return kept == shape ? term : broadcast_to(term, shape);
}

}  // namespace

Cotangent& Cotangents::operator[](const Use& use) {
  std::unique_ptr<Cotangent>& own = each_[use.variable];
  if (!own) own = std::make_unique<Cotangent>(variables_[use.variable]);
  return *own;
}

void Cotangents::add(const Use& use, Array term) {
  Cotangent& total = (*this)[use];
  const DType dtype = total.variable().dtype;
  if (is_complex(term.dtype()) && !is_complex(dtype)) term = real(std::move(term));
  if (term.shape() != use.layout.shape) term = fitted(std::move(term), use.layout.shape);
  if (term.dtype() != dtype) term = cast_copy(term, dtype);
  total.add(use.layout, std::move(term));
}

Array Cotangents::take(const Use& use) {
  Array taken = (*this)[use].take(use.layout);
  each_[use.variable].reset();
  return taken;
}

Backward::Backward(const Entry& entry, Cotangents& all) : entry_(entry), all_(all) {
  given_.reserve(entry.results.size());
  for (const Use& result : entry.results)
    given_.push_back(all.has(result) ? std::optional(all.take(result)) : none);
}

Array Backward::cotangent(std::size_t result) const {
  const std::optional<Array>& given = given_[result];
  return given ? *given : all_.take(entry_.results[result]);
}

bool Tape::is_open() const noexcept {
  if (!is_closed_) return true;
  const std::shared_ptr<Tape> outer = outer_.lock();
  return outer && outer->is_open();
}

void Tape::close() noexcept {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
}

void Tape::make_room() {
  constexpr std::int64_t entry_bytes = 1024;
  const std::scoped_lock lock(mutex_);
  if (discards_ && is_closed_) {
    fail<GradientError>("checkpoint: an array that its function computed is used outside it; ",
                        "return the array from the function instead");
  }
  if (!discards_) bookkeeping_.add(entry_bytes);
}

int Tape::add_variable(const Array& x) {
  const std::scoped_lock lock(mutex_);
  if (discards_ || is_closed_) return 0;
  variables_.push_back({storage_of(x).size, x.dtype(), x.device()});
  return static_cast<int>(variables_.size()) - 1;
}

void Tape::append(Entry entry) {
  const std::scoped_lock lock(mutex_);
  if (!discards_ && !is_closed_) entries_.push_back(std::move(entry));
}

void Tape::hold(std::shared_ptr<Tape> inner) {
  const std::scoped_lock lock(mutex_);
  held_.push_back(std::move(inner));
}

void Tape::run_backward(Cotangents& cotangents, bool is_last) {
  const auto has = std::bind_front(&Cotangents::has, &cotangents);
  for (std::size_t i = entries_.size(); i-- > 0;) {
    const Entry& entry = entries_[i];
    if (entry.results.empty() ? has(entry.operands[0]) : std::ranges::any_of(entry.results, has)) {
      Backward step(entry, cotangents);
      (*entry.rule)(step);
    }
    if (is_last) entries_.pop_back();
  }
}

}  // namespace ndfuse::autodiff

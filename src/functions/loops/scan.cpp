// `scan`. It checks what each step returns, and either hands the whole loop to a `Recurrence`, or
// calls the step again for each row.
#include "functions/array/common.hpp"
#include "functions/random/replay.hpp"
#include "ndfuse/evaluation.hpp"
#include "primitives/recurrence.hpp"

namespace ndfuse {
namespace {

using Arrays = std::vector<Array>;

std::int64_t length_of(const Arrays& xs, std::optional<std::int64_t> length) {
  for (const Array& x : xs) {
    if (x.ndim() == 0)
      fail<ShapeError>(
          "scan: an input needs an axis to go along; each item of a list counts as one input");
    if (length && *length != x.shape(0))
      fail<ShapeError>("scan: an input of shape ", x.shape(), " does not have ", *length, " rows");
    length = x.shape(0);
  }
  if (length.value_or(-1) < 0)
    fail<ArgumentError>("scan: with no inputs, give a length of 0 or more");
  return length.value_or(0);
}

/// `skipped` axes of each of `models` are not those of one step.
void require_alike(const char* what, const Arrays& given, const Arrays& models,
                   std::size_t skipped) {
  if (given.size() != models.size())
    fail<ShapeError>("scan: a step gave ", given.size(), " arrays as its ", what, ", not ",
                     models.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Shape shape = select(models[i].shape(), axis_range(skipped, models[i].shape().size()));
    if (given[i].shape() != shape)
      fail<ShapeError>("scan: a step gave shape ", given[i].shape(), " in its ", what, ", not ",
                       shape);
    if (given[i].dtype() != models[i].dtype()) {
      fail<DTypeError>("scan: a step gave ", given[i].dtype(), " in its ", what, ", not ",
                       models[i].dtype(), "; cast the one or the other");
    }
  }
}

/// With no steps, zeros serve to learn the outputs' shapes.
Arrays rows_of(const Arrays& xs, std::int64_t row) {
  Arrays rows;
  for (const Array& x : xs) {
    const Shape shape = select(x.shape(), axis_range(1, x.shape().size()));
    rows.push_back(x.shape(0) == 0 ? zeros(shape, {x.dtype(), x.device()})
                                   : broadcast_to(x(row), shape));
  }
  return rows;
}

Arrays copies_of(const Arrays& arrays) {
  Arrays copies;
  for (const Array& x : arrays) copies.push_back(copy(x));
  return copies;
}

bool may_be_recorded(const Arrays& arrays) {
  return std::ranges::all_of(arrays, [](const Array& x) {
    return x.size() > 0 && x.device() == Device{} && !is_traced(x);
  });
}

}  // namespace

ScanResult scan(const ScanFunction& f, const Arrays& init, const Arrays& xs,
                const ScanOptions& options) {
  const std::int64_t length = length_of(xs, options.length);
  const auto row_at = [&](std::int64_t step) { return options.reverse ? length - 1 - step : step; };
  ScanResult whole = {init, {}};
  const auto begin_with = [&](const ScanResult& first) {
    require_alike("carry", first.carry, init, 0);
    for (const Array& y : first.ys) {
      Shape shape = {length};
      for (const std::int64_t extent : y.shape()) shape.push_back(extent);
      whole.ys.push_back(empty(shape, {y.dtype(), y.device()}));
    }
  };

  ScanResult step;
  if (length > 1 && may_be_recorded(init) && may_be_recorded(xs)) {
    const Deferred reads_shared_memory_later;
    const Recurrence recurrence(init, rows_of(xs, row_at(0)));
    // A step that draws random numbers has to draw anew each time.
    random::Replay::Positions draws;
    ScanResult first = [&] {
      const random::Replay noting(draws);
      return f(recurrence.carry(), recurrence.xs());
    }();
    begin_with(first);
    if (draws.empty() && recurrence.run(first, xs, length, options.reverse, whole)) return whole;
    step = std::move(first);
  } else {
    step = f(copies_of(init), rows_of(xs, row_at(0)));
    begin_with(step);
  }
  if (length == 0) return {copies_of(init), whole.ys};
  for (std::int64_t done = 1;; ++done) {
    require_alike("carry", step.carry, init, 0);
    require_alike("outputs", step.ys, whole.ys, 1);
    for (std::size_t i = 0; i < step.ys.size(); ++i)
      whole.ys[i](row_at(done - 1)).assign(step.ys[i]);
    if (done == length) return {copies_of(step.carry), whole.ys};
    step = f(step.carry, rows_of(xs, row_at(done)));
  }
}

}  // namespace ndfuse

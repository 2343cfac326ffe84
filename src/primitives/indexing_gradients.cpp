// The `run_traced` of the primitives that write, gather and scatter. Their rules work in place on
// the cotangent of a whole storage, so each costs only as much as the elements that it touched.
#include "ndfuse/creation.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/indexing.hpp"
#include "ndfuse/manipulation.hpp"
#include "primitives/autodiff/recording.hpp"
#include "primitives/indexing.hpp"
#include "primitives/write.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

/// Readies `destination` to be given traced values.
Recording start_write(const Array& destination, const Array* value) {
  if (storage_of(destination).may_have_alias()) {
    fail<GradientError>(
        "a gradient cannot follow values into an array that shares its memory with ",
        "NumPy or other code; write to a copy of that array");
  }
  preserve_saved(destination);
  return Recording(std::array{&destination, value});
}

/// For each of `offsets` into `place`, whether no later one is the same.
Array is_last_write(const Array& offsets, const Layout& place, std::int64_t storage_size) {
  const Array order = positions(offsets.device(), {offsets.size()}, {1});
  const Array winners = view_of(empty_on(offsets, {storage_size}, int64), place);
  invoke(Scatter{false, 1}, winners, order, offsets);
  return gather(winners, offsets, order.shape(), 1) == order;
}

}  // namespace

void Write::run_traced(const Array& destination, Array value) const {
  if (!is_inexact(destination.dtype())) {
    const Untraced scope;
    return invoke(*this, destination, std::move(value));
  }
  Recording recording = start_write(destination, &value);
  {
    const Untraced scope;
    value = original_of(value);
    invoke(*this, destination, std::move(value));
  }
  recording.finish_write(
      destination, [](Backward& step) { step.give(1, step.of_storage(0).take(step.layout(0))); });
}

void Fill::run_traced(const Array& destination) const {
  Recording recording = start_write(destination, nullptr);
  untraced([&] { invoke(*this, destination); });
  recording.finish_write(destination,
                         [](Backward& step) { step.of_storage(0).take(step.layout(0)); });
}

Array Gather::run_traced(const Array& source, const Array& offsets) const {
  return with_rule(
      {source}, [&] { return invoke(*this, original_of(source), offsets); },
      [&](const Array& /*result*/) {
        return [length = run, saved = Saved(offsets)](Backward& step) {
          const Array place = step.of_storage(0).in_place(step.layout(0));
          if (length == 1 || !overlaps_itself(step.layout(0)))
            return invoke(Scatter{true, length}, place, step.cotangent(), *saved);
          // A scatter takes no runs that partly overlap.
          const Array each = reshape(*saved, {-1, 1}) + positions(place.device(), {length}, {1});
          invoke(Scatter{true, 1}, place, step.cotangent(), each);
        };
      });
}

void Scatter::run_traced(const Array& destination, const Array& values,
                         const Array& offsets) const {
  if (values.size() == 0 || offsets.size() == 0 || destination.size() == 0) return;
  const Saved saved(offsets);
  Recording recording = start_write(destination, &values);
  untraced([&] { invoke(*this, destination, values, offsets); });
  recording.finish_write(destination, [own = *this, saved](Backward& step) {
    const Array at = *saved;
    const Array place = step.of_storage(0).in_place(step.layout(0));
    Array g = gather(place, at, {at.size(), own.length}, own.length);
    if (!own.adds) {
      invoke(own, place, zeros_like(g), at);
      const Array wins = is_last_write(at, step.layout(0), step.of_storage(0).variable().size);
      g = where(wins(slice(), newaxis), g, 0);
    }
    if (step.wants(1)) step.give(1, reshape(g, step.layout(1).shape));
  });
}

Array MaskedSelect::run_traced(const Array& mask, const Array* values) const {
  const Array* const only_positions = nullptr;
  return take(reshape(*values, {values->size()}), invoke(*this, mask, only_positions));
}

}  // namespace ndfuse

// A source is *spent* if, once the pass has run, nothing could ask for it or for a node above it.
#include "graph/reuse.hpp"

#include <algorithm>

#include "core/tuning.hpp"

namespace ndfuse::graph {
namespace {

/// Whether only the pass's own nodes, and `others` more references, keep `storage` alive.
bool is_only_read_by(const Plan& plan, const Storage& storage, int others) {
  int readers = 0;
  for (const Input* input = storage.first_reader; input != nullptr;
       input = input->next, ++readers) {
    if (input->reader != plan.active.outputs[0].get() &&
        std::ranges::count(plan.passed_through, input->reader) == 0)
      return false;
  }
  return storage.references == readers + others && !storage.is_named();
}

}  // namespace

bool clobbers_a_load(const Program& program, const Binding& store) {
  const Footprint written = store.footprint(program.extents);
  // Unless another store copies a load as it is: that reads the memory only after this store's
  // values have been computed, which is too late.
  const bool loads_outlive_it = std::ranges::any_of(program.stores, [&](const Binding& other) {
    return &other != &store && program.steps[other.step].kind == Step::Kind::load;
  });
  return std::ranges::any_of(program.inputs, [&](const Binding& load) {
    const bool same_view = !loads_outlive_it && load.data == store.data &&
                           load.strides == store.strides &&
                           itemsize(load.dtype) == itemsize(store.dtype);
    return load.data != nullptr && !same_view &&
           written.may_overlap(load.footprint(program.extents));
  });
}

Storage* aim_at_spent_source(Plan& plan, bool frugal) {
  constexpr std::int64_t most_work = std::int64_t{1} << 30U;
  const Storage& output = *plan.active.outputs[0];
  Program& program = plan.program;
  if (output.bytes() < tuning.swept_bytes() || plan.active.outputs.size() != 1 ||
      output.device != Device{} || program.reduced.style == ReducedAxes::Style::streamed ||
      product(program.extents) != output.size ||
      (!frugal && output.size * program.cost() > most_work))
    return nullptr;
  for (const Ref& source : plan.active.sources) {
    if (source->size != output.size || source->dtype != output.dtype ||
        source->context != output.context || source->may_have_alias() || source->is_observed ||
        !is_only_read_by(plan, *source, 1))
      continue;
    Binding store = program.stores[0];
    store.data = source->address(plan.output_offsets[0]);
    const auto is_spent = [&](const Storage* each) { return is_only_read_by(plan, *each, 0); };
    if (!std::ranges::all_of(plan.passed_through, is_spent)) return nullptr;
    std::swap(program.stores[0], store);
    if (!clobbers_a_load(program, program.stores[0])) return source.get();
    std::swap(program.stores[0], store);
  }
  return nullptr;
}

}  // namespace ndfuse::graph

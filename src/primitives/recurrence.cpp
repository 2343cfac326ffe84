// Has the planner fuse a step's results, and points that program at the whole inputs and outputs.
#include "primitives/recurrence.hpp"

#include "graph/planner.hpp"

namespace ndfuse {
namespace {

using ir::Binding;

graph::Handle pending_copy(const Array& x, bool stands_in) {
  const Layout& layout = layout_of(x);
  const Dims axes = long_axes(layout.shape, axis_range(0, layout.rank()));
  auto node = graph::copy_node(x.device(), select(layout.shape, axes),
                               {.dtype = x.dtype(),
                                .storage = graph::Ref(storage_of(x)),
                                .map = {layout.offset, select(layout.strides, axes)}});
  node->stands_in = stands_in;
  return graph::record_pending(x.dtype(), std::move(node));
}

bool lies_in(const Binding& load, const Array& x) {
  return load.data >= stored_data(x) && load.data < stored_data(x) + x.nbytes();
}

}  // namespace

Recurrence::Recurrence(const std::vector<Array>& init, const std::vector<Array>& xs) {
  for (const Array& x : init) carry_.push_back(stand_in_for(x));
  for (const Array& x : xs) xs_.push_back(stand_in_for(x));
}

Array Recurrence::stand_in_for(const Array& x) {
  const Array& original = originals_.emplace_back(cast_copy(x, x.dtype(), Order::c));
  evaluated_data(original);
  return make_dense_array(pending_copy(original, true), x.shape());
}

bool Recurrence::run(const ScanResult& first, const std::vector<Array>& xs, std::int64_t length,
                     bool reverse, ScanResult& whole) const {
  std::vector<Array> results = first.carry;
  results.insert(results.end(), first.ys.begin(), first.ys.end());
  const auto is_unlike = [&](const Array& x) {
    return x.shape() != results[0].shape() || x.size() == 0 || x.device() != Device{} ||
           is_traced(x);
  };
  if (results.empty() || std::ranges::any_of(results, is_unlike)) return false;
  std::vector<graph::Handle> copies;
  std::vector<graph::Storage*> roots;
  roots.reserve(results.size());
  for (const Array& x : results) roots.push_back(&*copies.emplace_back(pending_copy(x, false)));

  graph::Plan plan;
  {
    std::vector<const graph::Storage*> members(roots.begin(), roots.end());
    for (const auto* stand_ins : {&carry_, &xs_}) {
      for (const Array& x : *stand_ins) members.push_back(&storage_of(x));
    }
    const graph::LockedGraph graph(members);
    const auto was_computed = [](const graph::Storage* storage) {
      return !storage->pending || storage->node->times_computed > 0;
    };
    if (std::ranges::any_of(members, was_computed)) return false;
    plan = graph::plan_pass(graph, {roots, {}, true, {}});
  }
  ir::Program& body = plan.program;
  if (!plan.needs.empty() || body.reduced.style != ir::ReducedAxes::Style::none) return false;

  ir::RecurrenceJob job = {body, length};
  std::vector<Array> kept;
  // Points `binding`, which is at `start` for the first step, into the rows of `all`.
  const auto aim = [&](Binding& binding, const std::byte* start, const Array& all) {
    const std::int64_t row = all.nbytes() / length;
    binding.data =
        evaluated_data(all) + (binding.data - start) + (reverse ? (length - 1) * row : 0);
    return reverse ? -row : row;
  };
  std::vector<int> store_of(roots.size());
  for (int store = 0; store < std::ssize(body.stores); ++store)
    store_of[std::ranges::find(roots, plan.active.outputs[store].get()) - roots.begin()] = store;
  for (int input = 0; input < std::ssize(body.inputs); ++input) {
    Binding& load = body.inputs[input];
    const auto original =
        std::ranges::find_if(originals_, std::bind_front(lies_in, std::ref(load)));
    const std::size_t index = original - originals_.begin();
    std::int64_t& advance = job.input_advances.emplace_back(0);
    if (index < carry_.size()) {
      // Each element of the state must feed only itself.
      if (load.data != stored_data(*original) || load.strides != dense_strides(body.extents))
        return false;
      // The job overwrites the state, and the step may have kept pending arrays that read it.
      load.data = evaluated_data(kept.emplace_back(cast_copy(*original, original->dtype())));
      job.carries.push_back({input, store_of[index]});
    } else if (original != originals_.end()) {
      advance =
          aim(load, stored_data(*original), kept.emplace_back(dense(xs[index - carry_.size()])));
    }
  }
  job.store_advances.resize(body.stores.size());
  for (std::size_t index = 0; index < roots.size(); ++index) {
    Binding& store = body.stores[store_of[index]];
    if (index >= carry_.size()) {
      job.store_advances[store_of[index]] = aim(store, nullptr, whole.ys[index - carry_.size()]);
      continue;
    }
    whole.carry[index] = empty_on(carry_[index], carry_[index].shape(), carry_[index].dtype());
    store.data = stored_data(whole.carry[index]);
  }
  JobOperands(Device{}).launch_once(job);
  return true;
}

}  // namespace ndfuse

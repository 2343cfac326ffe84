// Chooses the order in which `einsum` multiplies its operands, two at a time. Pairs are joined
// greedily until few operands are left, and the best order for those is found by a search.
#include <algorithm>
#include <bit>
#include <limits>

#include "core/layout.hpp"
#include "functions/linalg/subscripts.hpp"

namespace ndfuse::linalg {
namespace {

/// The most operands for which all orders are searched. For n of them, that takes 3^n steps.
constexpr int most_searched = 8;
constexpr double unknown = std::numeric_limits<double>::infinity();

/// A set of the operands, with one bit for each. It stands for their product.
using Group = std::uint64_t;

class Planner {
 public:
  Planner(const Subscripts& subscripts, const std::vector<Array>& operands)
      : subscripts_(subscripts), output_(set_of(subscripts.output)) {
    LabelSet all;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Dims axes = axis_range(0, operands[i].shape().size());
      all |= own_.emplace_back(
          set_of(select(subscripts.inputs[i], long_axes(operands[i].shape(), axes))));
      list_.push_back(Group{1} << i);
    }
    for (std::size_t label = 0; label < all.size(); ++label) {
      if (all[label]) labels_.push_back(label);
    }
  }

  std::vector<std::pair<int, int>> plan() {
    while (list_.size() > most_searched) join_greedily();
    search();
    return path_;
  }

 private:
  /// The labels that the product of `group` keeps: those that the output or another operand needs.
  /// The rest are summed over.
  LabelSet labels_of(Group group) const {
    LabelSet inside;
    LabelSet needed = output_;
    for (std::size_t i = 0; i < own_.size(); ++i)
      ((group >> i & 1U) != 0 ? inside : needed) |= own_[i];
    return inside & needed;
  }

  double size_of(const LabelSet& labels) const {
    double size = 1;
    for (const std::size_t label : labels_)
      size *= labels[label] ? static_cast<double>(subscripts_.lengths[label]) : 1;
    return std::min(size, 1e300);
  }

  /// Adds the step that multiplies two groups of the list to the path.
  void join(Group first, Group second) {
    const auto position = [&](Group group) {
      return static_cast<int>(std::ranges::find(list_, group) - list_.begin());
    };
    path_.emplace_back(std::minmax({position(first), position(second)}));
    std::erase(list_, first);
    std::erase(list_, second);
    list_.push_back(first | second);
  }

  /// Joins the pair that shrinks the data most. Pairs that share no label, whose product is an
  /// outer one, come last.
  void join_greedily() {
    std::vector<LabelSet> labels(list_.size());
    std::ranges::transform(list_, labels.begin(), [&](Group group) { return labels_of(group); });
    std::pair best = {true, unknown};
    std::pair<Group, Group> chosen;
    for (std::size_t j = 1; j < list_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const std::pair score = {
            (labels[i] & labels[j]).none(),
            size_of(labels_of(list_[i] | list_[j])) - size_of(labels[i]) - size_of(labels[j])};
        if (score < best) best = score, chosen = {list_[i], list_[j]};
      }
    }
    join(chosen.first, chosen.second);
  }

  /// Finds the cheapest way to make each subset of the list from two smaller ones.
  void search() {
    struct Subset {
      Group group = 0;
      LabelSet labels;
      double cost = 0;
      /// One side of the cheapest split, as an index of `subsets`. It is 0 for a single group.
      std::size_t part = 0;
    };
    std::vector<Subset> subsets(std::size_t{1} << list_.size());
    for (std::size_t whole = 1; whole < subsets.size(); ++whole) {
      Subset& subset = subsets[whole];
      subset.group = subsets[whole & (whole - 1)].group | list_[std::countr_zero(whole)];
      subset.labels = labels_of(subset.group);
      if (!std::has_single_bit(whole)) subset.cost = unknown;
      for (std::size_t part = (whole - 1) & whole; part > whole - part; part = (part - 1) & whole) {
        const Subset& first = subsets[part];
        const Subset& second = subsets[whole - part];
        const double cost = first.cost + second.cost + size_of(first.labels | second.labels);
        if (cost < subset.cost) subset.cost = cost, subset.part = part;
      }
    }
    const auto make = [&](const auto& self, std::size_t whole) -> void {
      const std::size_t part = subsets[whole].part;
      if (part == 0) return;
      self(self, whole - part);
      self(self, part);
      join(subsets[part].group, subsets[whole - part].group);
    };
    make(make, subsets.size() - 1);
  }

  const Subscripts& subscripts_;
  LabelSet output_;
  /// The labels of each operand, without those of its axes of length 1.
  std::vector<LabelSet> own_;
  /// Every label that is in `own_`.
  std::vector<std::size_t> labels_;
  /// The operands and partial products that are still to be multiplied.
  std::vector<Group> list_;
  std::vector<std::pair<int, int>> path_;
};

}  // namespace

std::vector<std::pair<int, int>> contraction_order(const Subscripts& subscripts,
                                                   const std::vector<Array>& operands) {
  return Planner(subscripts, operands).plan();
}

}  // namespace ndfuse::linalg

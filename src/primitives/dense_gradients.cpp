// `Dense` itself has no rule, since its routines work in place on packed factors. The functions
// that call it have theirs, and most are built from these two.
#include "primitives/dense_gradients.hpp"

#include "ndfuse/manipulation.hpp"
#include "ndfuse/products.hpp"
#include "primitives/dense.hpp"

namespace ndfuse {
namespace autodiff {
namespace {

Array adjoint_of(const Array& x) { return is_complex(x.dtype()) ? conj(x.mT()) : x.mT(); }

/// `left @ right`, as the cotangent of an operand with this layout. It has the operand's order in
/// memory, so that an update can read the two side by side.
Array product_for(const Layout& operand, const Array& left, const Array& right) {
  const std::size_t rank = operand.rank();
  const bool by_columns = rank > 1 && operand.strides[rank - 2] < operand.strides[rank - 1];
  return by_columns ? matmul(right.mT(), left.mT()).mT() : matmul(left, right);
}

std::optional<Saved> saved_if(bool is_needed, const Array& x) {
  return is_needed ? std::optional(Saved(x)) : none;
}

}  // namespace

Rule product_rule(const Array& a, const Array& b) {
  return [left = saved_if(is_traced(b), a), right = saved_if(is_traced(a), b), a_rank = a.ndim(),
          b_rank = b.ndim()](Backward& step) {
    Array g = step.cotangent();
    if (g.size() == 0) return;
    if (b_rank == 1) g = expand_dims(g, -1);
    if (a_rank == 1) g = expand_dims(g, -2);
    if (right && step.wants(0)) {
      const Array other = b_rank == 1 ? expand_dims(**right, -1) : **right;
      step.give(0, product_for(step.layout(0), g, adjoint_of(other)));
    }
    if (!left || !step.wants(1)) return;
    Array other = a_rank == 1 ? expand_dims(**left, 0) : **left;
    // A matrix that a whole batch shares gets one product, and not one for each to be summed.
    if (b_rank == 2 && a_rank > 2 && other.size() > 0) {
      other = reshape(other, {-1, other.shape(-1)});
      g = reshape(g, {-1, g.shape(-1)});
    }
    const Array term = product_for(step.layout(1), adjoint_of(other), g);
    step.give(1, b_rank == 1 ? term(ellipsis, 0) : term);
  };
}

// The last two terms are Golub and Pereyra's, for a least-squares solution and one of least norm.
Array solve_system(const std::shared_ptr<const LinearSystem>& system, const Array& coefficients,
                   const Array& b, bool adjoint) {
  return with_rule(
      {coefficients, b}, [&] { return system->solve(b, adjoint); },
      [&](const Array& result) {
        const bool is_tall = b.shape(-2) > result.shape(-2);
        return [system, adjoint, kept = Saved(coefficients), right_side = saved_if(is_tall, b),
                solution = saved_if(is_traced(coefficients), result)](Backward& step) {
          const Array a = *kept;
          const Array g = step.cotangent();
          const Array back = solve_system(system, a, g, !adjoint);
          step.give(1, back);
          if (!solution || !step.wants(0)) return;
          const auto give_outer = [&](const Array& first, const Array& second) {
            const Array& left = adjoint ? second : first;
            const Array& right = adjoint ? first : second;
            step.give(0, system->outer ? system->outer(left, right)
                                       : product_for(step.layout(0), left, adjoint_of(right)));
          };
          const Array x = **solution;
          give_outer(-back, x);
          if (right_side) {
            give_outer(**right_side - system->times(a, x, adjoint),
                       solve_system(system, a, back, adjoint));
          } else if (back.shape(-2) < x.shape(-2)) {
            give_outer(solve_system(system, a, x, !adjoint), g - system->times(a, back, !adjoint));
          }
        };
      });
}

}  // namespace autodiff

Array linalg::SmallProduct::run_traced(const Array& a, const Array& b) const {
  return autodiff::with_rule(
      {a, b}, [&] { return invoke(*this, autodiff::original_of(a), autodiff::original_of(b)); },
      [&](const Array& /*result*/) { return autodiff::product_rule(a, b); });
}

}  // namespace ndfuse

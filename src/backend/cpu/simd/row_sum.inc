// Included once for each instruction set, inside its namespace.

/// The order in which a short row is summed. The register machine and the reduction kernels both go
/// through this, so that it does not matter which of them a row reaches.
template <class D>
struct RowSum {
  using V = hwy::HWY_NAMESPACE::Vec<D>;

  HWY_INLINE RowSum() : even(hwy::HWY_NAMESPACE::Zero(D())), odd(even) {}

  /// Take whole vectors in pairs while there are two, and then by one, with zeros past the end.
  HWY_INLINE void take(V a, V b) {
    const V added = even + (a + b);
    even = odd;
    odd = added;
  }
  HWY_INLINE void take(V a) { even = even + a; }
  HWY_INLINE V lanes() const { return even + odd; }

  V even;
  V odd;
};

// Included once for each instruction set, inside its namespace.

/// The order in which a short row is summed. The register machine and the reduction kernels both go
/// through this, so that it does not matter which of them a row reaches.
template <class D>
struct RowSum {
  using V = hwy::HWY_NAMESPACE::Vec<D>;

  HWY_INLINE RowSum() : even(hwy::HWY_NAMESPACE::Zero(D())), odd(even) {}

  /// Take vectors by four while four are left, and then by one, with zeros past the row's end.
  HWY_INLINE void take(V a, V b, V c, V d) {
    even = even + (a + b);
    odd = odd + (c + d);
  }
  HWY_INLINE void take(V a) { even = even + a; }
  HWY_INLINE V lanes() const { return even + odd; }

  V even;
  V odd;
};

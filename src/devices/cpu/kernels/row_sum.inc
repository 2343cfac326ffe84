// The summing of rows, shared by machine.cpp and reductions.cpp so that both give the same bits. It
// is included once for each instruction set, inside its namespace.

/// The order in which a short row is summed. The register machine and the reduction kernels both go
/// through this, so that it does not matter which of them a row reaches.
template <class D>
struct RowSum {
  using V = hwy::HWY_NAMESPACE::Vec<D>;

  HWY_INLINE RowSum() : even(hwy::HWY_NAMESPACE::Zero(D())), odd(even) {}

  /// Callers pass whole vectors in pairs while two are left, and then singly, with zeros past the
  /// row's end.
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

/// Combines the lanes of each row's vector into one result, in pairs of neighbours, and writes the
/// results to `out` in order. It holds as many rows as a vector has lanes, so that they share the
/// shuffles. A row's result does not depend on the others.
template <class D, class Combine>
class RowTotals {
 public:
  using V = hwy::HWY_NAMESPACE::Vec<D>;
  using T = hwy::HWY_NAMESPACE::TFromD<D>;

  // NOLINTNEXTLINE(*-member-init): each is written before it is read
  HWY_INLINE explicit RowTotals(T* out) : out_(out) {}

  HWY_INLINE void add(V row) {
    held_[count_++] = row;
    if (count_ < lanes) return;
    hwy::HWY_NAMESPACE::StoreU(combined<lanes>(held_), D(), out_);
    out_ += std::exchange(count_, 0);
  }

  HWY_INLINE void finish() {
    for (std::size_t row = 0; row < count_; ++row) {
      V total = held_[row];
      for (std::size_t left = lanes; left > 1; left /= 2) total = paired(total, total);
      out_[row] = hwy::HWY_NAMESPACE::GetLane(total);
    }
  }

 private:
  static constexpr std::size_t lanes = hwy::HWY_NAMESPACE::MaxLanes(D());

  static HWY_INLINE V paired(V low, V high) {
    return Combine::of(hwy::HWY_NAMESPACE::ConcatEven(D(), high, low),
                       hwy::HWY_NAMESPACE::ConcatOdd(D(), high, low));
  }
  template <std::size_t count>
  static HWY_INLINE V combined(const V* rows) {
    if constexpr (count == 1) return *rows;
    else return paired(combined<count / 2>(rows), combined<count / 2>(rows + (count / 2)));
  }

  V held_[lanes];
  std::size_t count_ = 0;
  T* out_;
};

struct Adding {
  template <class V>
  static HWY_INLINE V of(V a, V b) {
    return a + b;
  }
};

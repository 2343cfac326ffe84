// Quick forms of some ops of math.cpp: inlined code for the common range of arguments, which needs
// FMA. SLEEF computes the lanes outside that range. This is included once for each instruction set,
// inside its namespace.

/// Splits `exp(x)` into `scale * (1 + growth)`, where `scale` is a power of two.
template <class D>
struct Exponential {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  static constexpr bool single = sizeof(T) == 4;
  /// Up to this `|x|`, the scale and its inverse are normal numbers.
  static constexpr T limit = single ? 87 : 708;

  HWY_INLINE Exponential(D d, V x) {
    // Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    const V shifter = hn::Set(d, single ? 0x1.8p23 + 127 : 0x1.8p52 + 1023);
    const V shifted = hn::MulAdd(x, hn::Set(d, std::numbers::log2e), shifter);
    const V n = hn::Sub(shifted, shifter);
    // `r` is `x - n * log(2)`, where `fine` makes up for the rounding of `log(2)`.
    const V coarse = hn::NegMulAdd(n, hn::Set(d, std::numbers::ln2), x);
    const V fine = hn::Mul(n, hn::Set(d, single ? 1.904654299957768e-09 : -2.3190468138462996e-17));
    const V r = hn::Add(coarse, fine);
    const V square = hn::Mul(r, r);
    growth = hn::Add(coarse, hn::MulAdd(square, curve(d, r, square), fine));
    scale = hn::BitCast(d, hn::ShiftLeft<single ? 23 : 52>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted)));
  }

  /// A Chebyshev fit of `(expm1(r) - r) / r^2` up to `log(2) / 2`.
  static HWY_INLINE V curve(D d, V r, V square) {
    const auto pair = [&](double high, double low) HWY_ATTR { return hn::MulAdd(hn::Set(d, high), r, hn::Set(d, low)); };
    if constexpr (single) {
      const V high = hn::MulAdd(hn::Set(d, 0.0013926181810489343), square, pair(0.008363177629994445, 0.041666554627878084));
      return hn::MulAdd(high, square, pair(0.16666576998242924, 0.5));
    } else {
      V sum = pair(2.510038319586702e-08, 2.7620085455018414e-07);
      sum = hn::MulAdd(sum, square, pair(2.7557268464831627e-06, 2.4801521302241082e-05));
      sum = hn::MulAdd(sum, square, pair(0.00019841269863050506, 0.001388888891720967));
      sum = hn::MulAdd(sum, square, pair(0.008333333333330063, 0.041666666666624136));
      return hn::MulAdd(sum, square, pair(0.16666666666666669, 0.5000000000000001));
    }
  }

  HWY_INLINE V exp() const { return hn::MulAdd(scale, growth, scale); }
  HWY_INLINE V expm1() const { return hn::MulAdd(scale, growth, hn::Sub(scale, hn::Set(D(), 1))); }

  V scale;
  V growth;
};

/// Highway's logarithms. In their own precision they exceed ndfuse's error bounds, so only float32
/// uses them, and computes them in float64.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE V logarithmic(D d, V x) {
  if constexpr (op == Op::log1p) return hn::CopySign(hn::Log1p(d, x), x);
  else if constexpr (op == Op::log10) return hn::Log10(d, x);
  else if constexpr (op == Op::acosh) return hn::Acosh(d, x);
  else return hn::CopySign(op == Op::asinh ? hn::Asinh(d, x) : hn::Atanh(d, x), x);
}

template <class T>
constexpr bool has_quick_form(Op op) {
  constexpr std::array exponentials = {Op::exp, Op::expm1, Op::sinh, Op::cosh, Op::tanh};
  constexpr std::array logarithms = {Op::log1p, Op::log10, Op::asinh, Op::acosh, Op::atanh};
  return HWY_NATIVE_FMA != 0 && (std::ranges::count(exponentials, op) != 0 ||
                                 (sizeof(T) == 4 && std::ranges::count(logarithms, op) != 0));
}

/// The lanes in which `quick_form` may be used.
template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE hn::Mask<D> in_common_range(D d, V x) {
  const auto between = [&](double low, double high) HWY_ATTR {
    return hn::And(hn::Gt(x, hn::Set(d, low)), hn::Lt(x, hn::Set(d, high)));
  };
  if constexpr (op == Op::tanh) return hn::Not(hn::IsNaN(x));
  else if constexpr (op == Op::log1p) return between(-1, 1e30);
  else if constexpr (op == Op::log10) return between(1e-30, 1e30);
  else if constexpr (op == Op::acosh) return between(1, 1e15);
  else if constexpr (op == Op::asinh) return between(-1e15, 1e15);
  else if constexpr (op == Op::atanh) return between(-1, 1);
  else return hn::Lt(hn::Abs(x), hn::Set(d, Exponential<D>::limit));
}

template <Op op, class D, class V = hn::Vec<D>>
HWY_INLINE V quick_form(D d, V x) {
  const V size = hn::Abs(x);
  const V half = hn::Set(d, 0.5);
  if constexpr (op == Op::exp) {
    return Exponential(d, x).exp();
  } else if constexpr (op == Op::expm1) {
    return hn::CopySign(Exponential(d, x).expm1(), x);
  } else if constexpr (op == Op::sinh) {
    const V e = Exponential(d, size).expm1();
    return hn::CopySignToAbs(hn::Mul(half, hn::Add(e, hn::Div(e, hn::Add(e, hn::Set(d, 1))))), x);
  } else if constexpr (op == Op::cosh) {
    const V e = Exponential(d, size).exp();
    return hn::MulAdd(half, e, hn::Div(half, e));
  } else if constexpr (op == Op::tanh) {
    const V e = Exponential(d, hn::Min(hn::Add(size, size), hn::Set(d, 60))).expm1();
    return hn::CopySignToAbs(hn::Div(e, hn::Add(e, hn::Set(d, 2))), x);
  } else {
    const hn::RepartitionToWide<D> wide;
    const hn::Half<D> part;
    return hn::Combine(d, hn::DemoteTo(part, logarithmic<op>(wide, hn::PromoteUpperTo(wide, x))),
                       hn::DemoteTo(part, logarithmic<op>(wide, hn::PromoteLowerTo(wide, x))));
  }
}

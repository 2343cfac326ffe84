// Vectors of real and of complex numbers with one interface, so that small.cpp writes each
// algorithm once. It is included once for each instruction set, inside its namespace.

template <class T>
using Lanes = hn::Vec<hn::ScalableTag<T>>;
template <class T>
using LaneMask = hn::Mask<hn::ScalableTag<T>>;

template <class T>
struct Real {
  using Part = T;
  Lanes<T> re;

  static Real of(T value) { return {hn::Set(hn::ScalableTag<T>(), value)}; }
  static Real choose(LaneMask<T> mask, Real yes, Real no) {
    return {hn::IfThenElse(mask, yes.re, no.re)};
  }

  Real plus_product(Real x, Real y) const { return {hn::MulAdd(x.re, y.re, re)}; }
  Real operator^(Real x) const { return {hn::Xor(re, x.re)}; }
  Real operator-(Real x) const { return {hn::Sub(re, x.re)}; }
  Real operator*(Real x) const { return {hn::Mul(re, x.re)}; }
  Real operator/(Lanes<T> x) const { return {hn::Div(re, x)}; }
  Lanes<T> as_divisor() const { return re; }
  Real conjugate() const { return *this; }
  /// The magnitude by which pivots are compared.
  Lanes<T> size() const { return hn::Abs(re); }
  /// 0 in the lanes that are finite, and NaN in the others.
  Lanes<T> poison() const { return hn::Sub(re, re); }
};

template <class T>
struct Complex {
  using Part = T;
  Lanes<T> re;
  Lanes<T> im;

  /// `1 / z` as `numerator / denominator`. Both are scaled, so that no square overflows.
  struct Divisor {
    Complex numerator;
    Lanes<T> denominator;
  };

  static Complex of(T value) { return {Real<T>::of(value).re, Real<T>::of(0).re}; }
  static Complex choose(LaneMask<T> mask, Complex yes, Complex no) {
    return {hn::IfThenElse(mask, yes.re, no.re), hn::IfThenElse(mask, yes.im, no.im)};
  }

  Complex plus_product(Complex x, Complex y) const {
    const Complex product = x * y;
    return {hn::Add(re, product.re), hn::Add(im, product.im)};
  }
  Complex operator^(Complex x) const { return {hn::Xor(re, x.re), hn::Xor(im, x.im)}; }
  Complex operator-(Complex x) const { return {hn::Sub(re, x.re), hn::Sub(im, x.im)}; }
  Complex operator*(Complex x) const {
    return {hn::Sub(hn::Mul(re, x.re), hn::Mul(im, x.im)),
            hn::Add(hn::Mul(re, x.im), hn::Mul(im, x.re))};
  }
  Complex operator/(Lanes<T> x) const { return {hn::Div(re, x), hn::Div(im, x)}; }
  Complex operator/(const Divisor& x) const { return *this * x.numerator / x.denominator; }
  Divisor as_divisor() const {
    const Complex numerator = conjugate() / hn::Max(hn::Abs(re), hn::Abs(im));
    return {numerator, (*this * numerator).re};
  }
  Complex conjugate() const { return {re, hn::Neg(im)}; }
  Lanes<T> size() const { return hn::Add(hn::Abs(re), hn::Abs(im)); }
  Lanes<T> poison() const { return hn::Or(hn::Sub(re, re), hn::Sub(im, im)); }
};

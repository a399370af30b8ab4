#include "compiler_core/loop/math.h"

#include <array>
#include <numbers>
#include <span>

namespace perfdiff::loop {
namespace {

// Coefficients run from the constant term up. They are minimax fits for relative error, by
// Lawson's reweighted least squares, over the ranges given.

// e^r on |r| <= ln(2) / 2, doubled: see exp().
constexpr std::array<float, 6> twice_exp = {2.0F,        1.9999994F,   0.999983013F,
                                            0.33335274F, 0.083795935F, 0.016580617F};

// x * numerator(x^2) / denominator(x^2) on |x| <= limit, past which the function rounds to 1.
template <size_t Terms>
struct OddRational {
  float limit;
  std::array<float, Terms> numerator;
  std::array<float, Terms> denominator;
};

constexpr OddRational<6> erf_fit = {
    4.0F,
    {1.12837911F, 0.189667329F, 0.0526681542F, 0.00373836863F, 2.85062793e-4F, 2.06647064e-6F},
    {1.0F, 0.501421094F, 0.113819174F, 0.0149143217F, 0.0011573818F, 3.82700237e-5F}};

constexpr OddRational<5> tanh_fit = {
    9.0F,
    {1.0F, 0.133810282F, 0.00349559076F, 2.06091227e-5F, 1.33547129e-8F},
    {1.0F, 0.467143446F, 0.0258769933F, 3.2856391e-4F, 7.77658045e-7F}};

// The Taylor series of 2 * atanh(s) / s, in s^2.
constexpr std::array<float, 7> twice_atanh = {2.0F,     2.0F / 3,  2.0F / 5, 2.0F / 7,
                                              2.0F / 9, 2.0F / 11, 2.0F / 13};

Expr polynomial(const Expr& x, std::span<const float> coefficients) {
  Expr sum = coefficients.back();
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = multiply_add(sum, x, coefficients[i]);
  return sum;
}

template <size_t Terms>
Expr odd_rational(Builder& builder, const Expr& x, const OddRational<Terms>& fit) {
  const Expr clamped = builder.let("x", clamp(x, -fit.limit, fit.limit));
  const Expr square = builder.let("square", clamped * clamped);
  // GELU multiplies 1 + erf(x) by x, so even a rounding error past -1 would grow without bound.
  return clamp(clamped * polynomial(square, fit.numerator) / polynomial(square, fit.denominator),
               -1.0F, 1.0F);
}

}  // namespace

// e^x = 2^(n-1) * 2e^r, where x = n ln(2) + r. Using n - 1 keeps the largest results finite.
Expr exp(Builder& builder, const Expr& x) {
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves n + 126 in the low bits: the exponent
  // field of 2^(n-1).
  constexpr float rounder = 12582912.0F + 126.0F;
  constexpr float ln2_high = 45426.0F / 65536.0F;  // short enough that n * ln2_high is exact
  constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
  constexpr int mantissa_bits = 23;

  const Expr clamped = builder.let("x", clamp(x, -87.5F, 89.0F));
  const Expr rounded =
      builder.let("rounded", multiply_add(clamped, std::numbers::log2e_v<float>, rounder));
  const Expr n = builder.let("n", rounded - rounder);
  const Expr r = builder.let("r", multiply_add(n, -ln2_low, multiply_add(n, -ln2_high, clamped)));
  const Expr power = binary(ExprKind::shift_left, reinterpret(DType::i32, rounded), mantissa_bits);
  return polynomial(r, twice_exp) * reinterpret(DType::f32, power);
}

Expr sigmoid(Builder& builder, const Expr& x) { return 1.0F / (exp(builder, x * -1.0F) + 1.0F); }

Expr tanh(Builder& builder, const Expr& x) { return odd_rational(builder, x, tanh_fit); }

Expr erf(Builder& builder, const Expr& x) { return odd_rational(builder, x, erf_fit); }

// max(x, 0) + ln(1 + u) with u = e^-|x|, and ln(1 + u) = 2 atanh(u / (2 + u)).
Expr softplus(Builder& builder, const Expr& x) {
  const Expr named = builder.let("x", x);
  const Expr u = builder.let("u", exp(builder, unary(ExprKind::abs, named) * -1.0F));
  const Expr s = builder.let("s", u / (u + 2.0F));
  return multiply_add(s, polynomial(builder.let("square", s * s), twice_atanh), max(named, 0.0F));
}

}  // namespace perfdiff::loop

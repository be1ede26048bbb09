// Checks C in O(n^2), in a wider type than the case's own. Freivalds' test compares C x with A (B x) for a
// random x, row by row, which covers every entry. One wrapped diagonal is also recomputed, which gives each
// row and column an entry that is held to a bound of its own, however small it is beside its neighbours.
// For integers Freivalds' test is exact, and enough.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

/// A sum of terms with random signs passes this many times their 2-norm with probability under 3e-14.
constexpr double kDeviations = 8;
/// TF32 keeps 10 bits of a factor's fraction, and may cut the others off.
constexpr double kTf32Error = 0x1p-10;
/// Tensor cores cut each partial sum off towards zero, after every few terms, so those errors do not cancel.
/// On generated inputs a sum drifts by less than k roundoffs of its terms' norm. Past this share of the norm
/// it is no longer an answer, whatever the cause.
constexpr double kMostDrift = 0x1p-4;
/// They also cut off each term, to the last place of the largest. In roundoffs a term, the worst case.
constexpr double kTruncations = 3;
constexpr Index kGrain = 16;

/// The finding that is furthest past its bound.
struct Worst {
  double share = 0;  ///< Of the bound; infinite for a NaN.
  Index row = 0;
  Index column = -1;  ///< -1 for a whole row.
  Index item = 0;

  template <class Wide>
  static Worst of(Wide difference, Wide bound, Index row, Index column) {
    const auto share = static_cast<double>(std::abs(difference) / bound);
    return {std::isnan(share) ? INFINITY : share, row, column};
  }
  void keep(const Worst& other) {
    if (other.share > share) *this = other;
  }
};

Worst worst_of(Index count, FunctionRef<Worst(Index, Index)> piece) {
  constexpr Index kMostPieces = 4096;
  const Index grain = round_up(ceil_div(count, kMostPieces), kGrain);
  std::vector<Worst> found(ceil_div(count, grain));
  parallel_for(count, grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += kGrain)
      found[begin / grain].keep(piece(i, std::min(i + kGrain, end)));
  });
  return std::ranges::max(found, {}, &Worst::share);
}

/// Random signs, and sizes near 1 that differ, so that two errors in a row do not cancel.
std::vector<float> draw_weights(Index count) {
  std::vector<float> x(count);
  Random(count).fill_uniform(std::span(x), -0.5, 0.5);
  for (float& weight : x) weight += std::copysign(0.75F, weight);
  return x;
}

template <class T>
class Verifier {
 public:
  /// Generated entries are independent with mean zero, so their rounding errors add like a random walk. A
  /// file's may all have one sign, so it gets the worst-case bound.
  Verifier(const Sizes& sizes, bool generated, bool tf32) : generated_(generated), x_(draw_weights(sizes.n)) {
    const auto k = static_cast<double>(sizes.k);
    const double roundoff = std::numeric_limits<Sum<T>>::epsilon() / 2;
    // Tensor cores also truncate their sums, so those errors do not cancel.
    const double arithmetic = tf32 ? kTf32Error + k * roundoff : (generated ? std::sqrt(k) : k) * roundoff;
    const double own =
        std::sqrt(k + static_cast<double>(sizes.n)) * double{std::numeric_limits<Wide>::epsilon()};
    tolerance_ = (generated                   ? kDeviations
                  : tf32 || kIsNarrowFloat<T> ? kTruncations
                                              : 1) *
                 (arithmetic + own);
    if (kIsNarrowFloat<T> && generated) tolerance_ += std::min(k * roundoff, kMostDrift);
    // AMX takes a subnormal bf16 for zero. Every f16 is a normal f32.
    const bool flushes = tf32 || std::is_same_v<T, BFloat16>;
    using Limits = std::numeric_limits<Sum<T>>;
    const Wide smallest = flushes ? Limits::min() : Limits::denorm_min();
    underflow_ = smallest * k * (flushes ? 2 : 1);
    least_factor_ = flushes ? smallest / (tf32 ? kTf32Error : tolerance_) : 0;
  }

  double tolerance() const { return tolerance_; }

  Worst check(const Product<T>& p) const {
    Worst worst = check_diagonal(p);
    worst.keep(check_projection(p));
    return worst;
  }

 private:
  /// Holds the square of any product of two `T`.
  using Wide = std::conditional_t<std::is_same_v<T, double>, long double, double>;

  /// A dot product, and the norm of its terms that errors are measured against.
  struct Dot {
    Wide value = 0;
    Wide size = 0;
  };

  static Wide wide(T factor) { return static_cast<double>(factor); }
  Wide magnitude(Wide factor) const { return std::abs(factor) + least_factor_; }
  void add(Dot& sum, Wide term, Wide size) const {
    sum.value += term;
    sum.size += generated_ ? size * size : size;
  }
  Wide bound(const Dot& sum) const { return tolerance_ * (generated_ ? std::sqrt(sum.size) : sum.size); }

  Worst check_diagonal(const Product<T>& p) const {
    return worst_of(std::max(p.m, p.n), [&](Index begin, Index end) {
      Worst worst;
      // Neighbouring entries advance together, to share the cache lines of B.
      constexpr Index kStretch = 64;
      std::array<Dot, kGrain> sums{};
      for (Index first = 0; first < p.k; first += kStretch) {
        for (Index d = begin; d < end; ++d) {
          const T* row = p.a + d % p.m * p.k;
          const T* column = p.b + d % p.n;
          Dot sum = sums[d - begin];
          for (Index l = first; l < std::min(first + kStretch, p.k); ++l) {
            const Wide a = wide(row[l]);
            const Wide b = wide(column[l * p.n]);
            add(sum, a * b, magnitude(a) * magnitude(b));
          }
          sums[d - begin] = sum;
        }
      }
      for (Index d = begin; d < end; ++d) {
        const Dot& sum = sums[d - begin];
        const Index row = d % p.m;
        const Index column = d % p.n;
        worst.keep(Worst::of(p.c[row * p.n + column] - sum.value, bound(sum) + underflow_, row, column));
      }
      return worst;
    });
  }

  Worst check_projection(const Product<T>& p) const {
    // Whatever the errors of a row are, the signs of x are independent of them.
    const Wide spread = std::min(kDeviations, std::sqrt(static_cast<double>(p.n)));
    std::vector<Dot> bx(p.k);
    parallel_for(p.k, kGrain, [&](Index begin, Index end) {
      for (Index l = begin; l < end; ++l) {
        Wide value = 0;
        Wide squares = 0;
        for (Index j = 0; j < p.n; ++j) {
          const Wide b = wide(p.b[l * p.n + j]);
          const Wide size = magnitude(b) * x_[j];
          value += b * x_[j];
          squares += size * size;
        }
        bx[l] = {value, std::sqrt(squares) * (generated_ ? 1 : spread)};
      }
    });
    return worst_of(p.m, [&](Index begin, Index end) {
      Worst worst;
      for (Index i = begin; i < end; ++i) {
        const T* row = p.a + i * p.k;
        Dot abx;
        for (Index l = 0; l < p.k; ++l) {
          const Wide a = wide(row[l]);
          add(abx, a * bx[l].value, magnitude(a) * bx[l].size);
        }
        Wide cx = 0;
        for (Index j = 0; j < p.n; ++j) cx += Wide{p.c[i * p.n + j]} * x_[j];
        worst.keep(Worst::of(cx - abx.value, bound(abx) + underflow_ * p.n, i, -1));
      }
      return worst;
    });
  }

  bool generated_;
  std::vector<float> x_;
  double tolerance_ = 0;
  Wide underflow_ = 0;     ///< What an entry may lose to products that are too small to hold.
  Wide least_factor_ = 0;  ///< Below this, a factor may lose all its digits.
};

/// Works modulo 2^64 with odd weights, under which no single error vanishes.
template <>
class Verifier<std::int8_t> {
 public:
  Verifier(const Sizes& sizes, bool /*generated*/, bool /*tf32*/) : x_(sizes.n) {
    for (Index j = 0; j < sizes.n; ++j) x_[j] = Random(sizes.n).bits(j) | 1;
  }

  static double tolerance() { return 0; }

  Worst check(const Product<std::int8_t>& p) const {
    std::vector<std::uint64_t> bx(p.k);
    parallel_for(p.k, kGrain, [&](Index begin, Index end) {
      for (Index l = begin; l < end; ++l) bx[l] = dot(x_, p.b + l * p.n);
    });
    return worst_of(p.m, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (dot(x_, p.c + i * p.n) != dot(bx, p.a + i * p.k)) return Worst{.share = 1, .row = i};
      }
      return Worst{};
    });
  }

 private:
  static std::uint64_t dot(const std::vector<std::uint64_t>& weights, const auto* row) {
    return std::inner_product(weights.begin(), weights.end(), row, std::uint64_t{0});
  }

  std::vector<std::uint64_t> x_;
};

template <class T>
Check check_batch(const Product<T>& all, const Verifier<T>& verifier) {
  const Worst worst = worst_of(all.batch, [&](Index begin, Index end) {
    Worst so_far;
    for (Index i = begin; i < end; ++i) {
      Worst found = verifier.check(all.item(i));
      found.item = i;
      so_far.keep(found);
    }
    return so_far;
  });
  const std::string where = all.batch > 1 ? fmt::format("in product {}, ", worst.item) : "";
  const double scale = std::is_integral_v<T> ? 1 : verifier.tolerance();
  return {.error = std::isinf(worst.share) ? NAN : worst.share * scale,
          .tolerance = verifier.tolerance(),
          .detail = worst.column < 0
                        ? fmt::format("{}row {} of c is not that of a times b", where, worst.row)
                        : fmt::format("{}c[{}, {}] is {}, which is wrong", where, worst.row, worst.column,
                                      all.item(worst.item).c[worst.row * all.n + worst.column])};
}

}  // namespace

Check Gemm::verify(const Buffers& before, const Buffers& after, std::string_view arithmetic) const {
  return with_product<Elements>({before.a, before.b, after.c}, [&]<class T>(const Product<T>& all) {
    return check_batch(all, Verifier<T>(sizes(), files.empty(), arithmetic == "tf32"));
  });
}

}  // namespace fairspeed::gemm

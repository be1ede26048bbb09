// Sampled transforms are compared with one in a wider type. Every transform is also projected on a probe of
// random phases: its matrix F is symmetric, so probe . (F signal) = (F probe) . signal, and the two sides
// differ by about the norm of the error, wherever that error lies. The probe is a product of one for each
// axis, so F probe takes only short transforms.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numbers>
#include <numeric>

#include "workloads/fft/fft.hpp"
#include "workloads/fft/reference.hpp"

namespace fairspeed::fft {
namespace {

constexpr Index kGrain = 1 << 16;
/// Transforms are sampled up to this many points, which bounds the verifier's time and memory.
constexpr Index kSampledPoints = 1 << 21;
constexpr Index kMostSamples = 64;
/// Where a transform is too large to sample. One probe may be nearly square to an error by chance.
constexpr int kProbesAlone = 2;

/// Each of the log2 levels adds a few roundings. Other lengths may take three longer transforms.
double roundings(std::uint64_t points) {
  return (std::has_single_bit(points) ? 4 : 12) * (2 + std::log2(points));
}

/// The largest error of any transform; NaN counts as infinite.
struct Worst {
  double error = 0;
  Index item = 0;

  void include(double other_error, Index other_item) {
    if (std::isnan(other_error)) other_error = std::numeric_limits<double>::infinity();
    if (other_error > error || (other_error == error && other_item < item)) *this = {other_error, other_item};
  }
};

template <class T>
class Verifier {
 public:
  Verifier(const Fft& problem, const Fft::Buffers& before, const Fft::Buffers& after)
      : problem_(problem),
        rows_(problem.rows()),
        bins_(problem.bins()),
        points_(rows_ * problem.n),
        signal_(before.signal.as<T>().data()),
        spectrum_(after.spectrum.as<ComplexOf<T>>().data()) {
    for (const Index length : problem.extents) references_.emplace_back(length);
  }

  Check check() {
    const Index batch = problem_.batch;
    const Index samples =
        std::min({batch, std::max<Index>(kSampledPoints / points_, rows_ == 1 ? 1 : 0), kMostSamples});
    parallel_for(samples, [&](Index sample) {
      const Index item = sample * (batch - 1) / std::max<Index>(samples - 1, 1);
      note({exact_error(item), item});
    });
    const int probes = samples == batch ? 0 : samples == 0 ? kProbesAlone : 1;
    for (int probe = 0; probe < probes; ++probe) project_all(make_probe(Random(problem_.n).stream(probe)));
    return {.error = worst_.error,
            .tolerance = roundings(points_) * std::numeric_limits<RealOf<T>>::epsilon() / 2,
            .detail = fmt::format("transform {} is off by {:.2g} of its norm", worst_.item, worst_.error)};
  }

 private:
  using Real = std::conditional_t<sizeof(RealOf<T>) == 4, double, long double>;
  using Wide = std::complex<Real>;
  using Values = std::vector<Wide>;

  /// One axis of a probe, and its transform.
  struct Phases {
    Values probe;
    Values transformed;
  };
  using Probe = std::vector<Phases>;

  struct Projection {
    Wide difference = 0;
    Real energy = 0;  ///< Of the signal.
  };

  void note(const Worst& found) {
    const std::scoped_lock lock(mutex_);
    worst_.include(found.error, found.item);
  }

  /// As a share of the whole spectrum's norm, which Parseval's theorem gives. Below the normal range rounding
  /// errors stop shrinking, so values count as no smaller than that.
  double relative(Real error, Real signal_energy) const {
    const auto count = static_cast<Real>(points_);
    return static_cast<double>(
        error / (std::sqrt(count * signal_energy) + count * std::numeric_limits<RealOf<T>>::min()));
  }

  /// The sum of `term(i)` over [0, count), in an order that does not depend on the threads.
  static Real sum_of(Index count, const auto& term) {
    std::vector<Real> parts(ceil_div(count, kGrain));
    parallel_for(count, kGrain, [&](Index begin, Index end) {
      Real sum = 0;
      for (Index i = begin; i < end; ++i) sum += term(i);
      parts[begin / kGrain] = sum;
    });
    return std::accumulate(parts.begin(), parts.end(), Real{0});
  }

  Values transformed(Values exact) const {
    if (problem_.dims == 1) return references_[0].transform(std::move(exact));
    Index stride = points_;
    for (Index axis = 0; axis < problem_.dims; ++axis) {
      const Index length = problem_.extents[axis];
      stride /= length;
      parallel_for(points_ / length, ceil_div(kGrain, length), [&](Index begin, Index end) {
        Values line(length);
        for (Index i = begin; i < end; ++i) {
          Wide* first = &exact[i / stride * stride * length + i % stride];
          for (Index j = 0; j < length; ++j) line[j] = first[j * stride];
          line = references_[axis].transform(std::move(line));
          for (Index j = 0; j < length; ++j) first[j * stride] = line[j];
        }
      });
    }
    return exact;
  }

  double exact_error(Index item) const {
    const T* const signal = signal_ + item * points_;
    const ComplexOf<T>* const found = spectrum_ + item * rows_ * bins_;
    const Values exact = transformed(Values(signal, signal + points_));
    const Real squares = sum_of(rows_ * bins_, [&](Index i) {
      return std::norm(Wide(found[i]) - exact[i / bins_ * problem_.n + i % bins_]);
    });
    return relative(std::sqrt(squares), sum_of(points_, [&](Index i) { return std::norm(Wide(signal[i])); }));
  }

  /// It is zero on the half of a spectrum that a real signal leaves out.
  Probe make_probe(const Random& random) const {
    Probe probe;
    for (Index axis = 0; axis < problem_.dims; ++axis) {
      Values phases(problem_.extents[axis]);
      parallel_for(axis + 1 == problem_.dims ? bins_ : std::ssize(phases), kGrain,
                   [&](Index begin, Index end) {
                     for (Index k = begin; k < end; ++k) {
                       phases[k] = std::polar(
                           1.0F, static_cast<float>(random.stream(axis).uniform(k, 0, 2 * std::numbers::pi)));
                     }
                   });
      probe.push_back({phases, references_[axis].transform(phases)});
    }
    return probe;
  }

  /// `row` counts through the whole batch.
  void project_row(const Probe& probe, Index row, Projection& sum) const {
    const T* signal = signal_ + row * problem_.n;
    const ComplexOf<T>* spectrum = spectrum_ + row * bins_;
    Wide found = 0;
    Wide expected = 0;
    Real energy = 0;
    for (Index k = 0; k < bins_; ++k) found += probe.back().probe[k] * Wide(spectrum[k]);
    for (Index j = 0; j < problem_.n; ++j) {
      expected += probe.back().transformed[j] * Wide(signal[j]);
      energy += std::norm(Wide(signal[j]));
    }
    for (Index axis = problem_.dims - 2; axis >= 0; row /= problem_.extents[axis--]) {
      found *= probe[axis].probe[row % problem_.extents[axis]];
      expected *= probe[axis].transformed[row % problem_.extents[axis]];
    }
    sum.difference += found - expected;
    sum.energy += energy;
  }

  void project_all(const Probe& probe) {
    const Index grain = ceil_div(kGrain, problem_.n);
    parallel_for(problem_.batch, ceil_div(kGrain, points_), [&](Index begin, Index end) {
      Worst worst;
      std::vector<Projection> parts(ceil_div(rows_, grain));
      for (Index item = begin; item < end; ++item) {
        parallel_for(rows_, grain, [&](Index first, Index last) {
          Projection part;
          for (Index row = first; row < last; ++row) project_row(probe, item * rows_ + row, part);
          parts[first / grain] = part;
        });
        Projection sum;
        for (const Projection& part : parts) sum.difference += part.difference, sum.energy += part.energy;
        worst.include(relative(std::sqrt(std::norm(sum.difference)), sum.energy), item);
      }
      note(worst);
    });
  }

  const Fft& problem_;
  Index rows_;
  Index bins_;
  Index points_;  ///< Of one transform's signal.
  const T* signal_;
  const ComplexOf<T>* spectrum_;
  std::vector<Reference<Real>> references_;  ///< By axis.
  Worst worst_;
  std::mutex mutex_;
};

}  // namespace

Check Fft::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class T>(T) { return Verifier<T>(*this, before, after).check(); });
}

}  // namespace fairspeed::fft

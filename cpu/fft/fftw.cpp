// FFTW with measured plans, which are kept between runs. It is under the GPL, so it is loaded at run time.
//
// Where the batch has a transform for every thread, each runs a serial plan on its own. Otherwise one
// threaded plan takes the whole batch, and FFTW hands its loops to our threads.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "common/core/typed_contender.hpp"
#include "cpu/fft/fftw_library.hpp"
#include "cpu/fft/serial_calls.hpp"
#include "cpu/fft/wisdom.hpp"

namespace fairspeed::fft {
namespace {

constexpr auto kLimitVariable = "FAIRSPEED_FFTW_SECONDS";
constexpr double kPlanningSeconds = 30;

// From fftw3.h.
constexpr int kForward = -1;
constexpr unsigned kMeasureAndPreserveInput = 1U << 4;
constexpr unsigned kWisdomOnly = 1U << 21;
struct Dimension {
  std::ptrdiff_t length, in_stride, out_stride;
};
using ComplexPlanner = void*(int, const Dimension*, int, const Dimension*, void*, void*, int, unsigned);
using RealPlanner = void*(int, const Dimension*, int, const Dimension*, void*, void*, unsigned);
using Job = void* (*)(char*);
using Loop = void(Job, char*, std::size_t, int, void*);
/// A plan holds only for arrays that lie as far past such a boundary as those that it was made for.
constexpr Index kAlignment = 16;

void run_jobs(Job job, char* data, std::size_t bytes_each, int jobs, void* /*unused*/) {
  parallel_for(jobs, [&](Index i) { job(data + i * bytes_each); });
}

/// Lets plans use threads. That part of FFTW is a library of its own.
void plan_with_threads(bool is_double, int threads) {
  const FftwLibrary library(is_double, FftwLibrary::Part::threads);
  if (library.get<int()>("init_threads")() == 0) throw std::runtime_error("FFTW could not start its threads");
  library.get<void(Loop*, void*)>("threads_set_callback")(run_jobs, nullptr);
  library.get<void(int)>("plan_with_nthreads")(threads);
}

double planning_seconds() {
  const char* const text = std::getenv(kLimitVariable);
  if (text == nullptr || *text == '\0') return kPlanningSeconds;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds >= 0) return seconds;
  throw std::runtime_error(fmt::format("{} must be a number of seconds, not '{}'", kLimitVariable, text));
}

class Fftw {
 public:
  Fftw(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : library_(problem.is_double(), FftwLibrary::Part::main),
        execute_(library_.get<void(void*, const void*, void*)>(problem.is_real() ? "execute_dft_r2c"
                                                                                 : "execute_dft")),
        distances_(problem) {
    context.uses_library("fftw", library_.get<const char>("version"));
    const bool serial = has_transform_for_each_thread(problem, context);
    count_ = serial ? transforms_per_call(problem, context) : problem.batch;
    plan_with_threads(problem.is_double(), serial ? 1 : context.threads());

    const auto expect_call = [&](Index first) {
      if (first >= problem.batch) return;
      plans_[{std::min(count_, problem.batch - first), first * distances_.in_bytes % kAlignment,
              first * distances_.out_bytes % kAlignment}];
    };
    for (Index call = 0; call < kAlignment; ++call) expect_call(call * count_);
    expect_call(problem.batch / count_ * count_);
    make_plans(problem, serial ? 1 : context.threads(), context);
  }

  void run(const Fft& /*problem*/, const Fft::Buffers& buffers, Context& /*context*/) const {
    const auto shift = [](const void* at) { return reinterpret_cast<std::intptr_t>(at) % kAlignment; };
    for_each_call(buffers, distances_, count_, [&](Index /*first*/, Index count, const void* in, void* out) {
      execute_(plans_.at({count, shift(in), shift(out)}).get(), in, out);
    });
  }

 private:
  struct Call {
    Index count;
    Index in_shift;  ///< Bytes past a boundary.
    Index out_shift;
    auto operator<=>(const Call&) const = default;
  };

  /// Null if FFTW has none.
  std::shared_ptr<void> make_plan(const Fft& problem, Index count, void* in, void* out,
                                  unsigned flags) const {
    const int rank = static_cast<int>(problem.dims);
    std::vector<Dimension> axes(rank, {problem.n, 1, 1});
    for (Index axis = rank - 2, rows = 1; axis >= 0; rows *= problem.extents[axis--]) {
      axes[axis] = {problem.extents[axis], rows * problem.n, rows * problem.bins()};
    }
    const Dimension batch{count, distances_.in, distances_.out};
    void* made = problem.is_real() ? library_.get<RealPlanner>("plan_guru64_dft_r2c")(rank, axes.data(), 1,
                                                                                      &batch, in, out, flags)
                                   : library_.get<ComplexPlanner>("plan_guru64_dft")(
                                         rank, axes.data(), 1, &batch, in, out, kForward, flags);
    if (made == nullptr) return nullptr;
    return {made, library_.get<void(void*)>("destroy_plan")};
  }

  void make_plans(const Fft& problem, int threads, Context& context) {
    const Wisdom wisdom(library_, fmt::format("{}-n{}-count{}-threads{}", problem.dtype,
                                              fmt::join(problem.extents, "x"), count_, threads));
    const double limit = planning_seconds();
    library_.get<void(double)>("set_timelimit")(limit / static_cast<double>(plans_.size()));
    // Measuring overwrites the arrays, so it gets its own.
    const auto in = context.allocate<std::byte>(count_ * distances_.in_bytes + kAlignment);
    const auto out = context.allocate<std::byte>(count_ * distances_.out_bytes + kAlignment);
    bool learned = false;
    bool estimated = false;
    for (auto& [key, plan] : plans_) {
      const auto make = [&, call = key](unsigned flags) {
        return make_plan(problem, call.count, in.data() + call.in_shift, out.data() + call.out_shift,
                         kMeasureAndPreserveInput | flags);
      };
      plan = make(kWisdomOnly);
      if (plan) continue;
      plan = make(0);
      if (!plan) throw std::runtime_error("FFTW found no plan");
      // Out of time, FFTW returns its estimate and does not say so. Only a measured plan becomes such wisdom.
      (make(kWisdomOnly) ? learned : estimated) = true;
    }
    if (learned) wisdom.save();
    if (estimated) {
      context.warn("held-back",
                   fmt::format("FFTW could not measure a plan in {} s, so it runs an estimated one; raise {}",
                               limit, kLimitVariable));
    }
  }

  FftwLibrary library_;
  void (*execute_)(void*, const void*, void*);
  Distances distances_;
  Index count_ = 1;  ///< Transforms in one call of a plan.
  std::map<Call, std::shared_ptr<void>> plans_;
};

FAIRSPEED_CONTENDER(Fft, "cpu/fftw", Tier::library, with_setup<Fftw>, {.types = Fft::Elements::all()});

}  // namespace
}  // namespace fairspeed::fft

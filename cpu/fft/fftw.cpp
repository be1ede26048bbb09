// FFTW with measured plans, which are kept between runs. It is under the GPL, so it is loaded at run time.
//
// Where the batch has a row for every thread, each runs a serial plan on its own rows. Otherwise one threaded
// plan takes the whole batch, and FFTW hands its loops to our threads.
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>

#include "common/core/shared_library.hpp"
#include "common/core/typed_contender.hpp"
#include "cpu/fft/row_calls.hpp"
#include "cpu/fft/wisdom.hpp"

namespace fairspeed::fft {
namespace {

constexpr auto kVariable = "FAIRSPEED_FFTW";
constexpr auto kAdvice = "install conda-forge's fftw or Debian's libfftw3-single3";
constexpr auto kLimitVariable = "FAIRSPEED_FFTW_SECONDS";
constexpr double kPlanningSeconds = 30;

// From fftw3.h.
constexpr int kForward = -1;
constexpr unsigned kMeasureAndPreserveInput = 1U << 4;
constexpr unsigned kWisdomOnly = 1U << 21;
struct Dimension {
  std::ptrdiff_t length, in_stride, out_stride;
};
using PlanFunction = void*(int, const Dimension*, int, const Dimension*, Complex*, Complex*, int, unsigned);
using Job = void* (*)(char*);
using Loop = void(Job, char*, std::size_t, int, void*);

void run_jobs(Job job, char* data, std::size_t bytes_each, int jobs, void* /*unused*/) {
  parallel_for(jobs, [&](Index i) { job(data + i * bytes_each); });
}

/// Lets plans use threads. That part of FFTW is a library of its own, beside the first.
void plan_with_threads(int threads) {
  const char* chosen = std::getenv(kVariable);
  const auto path =
      std::filesystem::path(chosen != nullptr ? chosen : "").replace_filename("libfftw3f_threads.so.3");
  const SharedLibrary library("FAIRSPEED_FFTW_THREADS", {path.string()}, kAdvice);
  if (library.get<int()>("fftwf_init_threads")() == 0) throw std::runtime_error("fftwf_init_threads failed");
  library.get<void(Loop*, void*)>("fftwf_threads_set_callback")(run_jobs, nullptr);
  library.get<void(int)>("fftwf_plan_with_nthreads")(threads);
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
      : library_(kVariable, {"libfftw3f.so.3"}, kAdvice),
        execute_(library_.get<void(void*, const Complex*, Complex*)>("fftwf_execute_dft")) {
    context.uses_library("fftw", library_.get<const char>("fftwf_version"));
    const Index n = problem.n;
    const bool serial = has_row_for_each_thread(problem, context);
    rows_ = serial ? rows_per_call(problem, context) : problem.batch;
    plan_with_threads(serial ? 1 : context.threads());

    // A plan holds for one count of rows and one alignment, and rows of odd length alternate between two.
    for (const Index rows : {rows_, problem.batch % rows_}) {
      for (Index shift = 0; rows > 0 && shift <= n % 2; ++shift) plans_[{rows, shift}];
    }
    make_plans(n, serial ? 1 : context.threads(), context);
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    for_each_call(problem, buffers, rows_, [&](Index rows, const Complex* in, Complex* out) {
      const Index shift = reinterpret_cast<std::uintptr_t>(in) / sizeof(Complex) % 2;
      execute_(plans_.at({rows, shift}).get(), in, out);
    });
  }

 private:
  void make_plans(Index n, int threads, Context& context) {
    const Wisdom wisdom(library_, fmt::format("n{}-rows{}-threads{}", n, rows_, threads));
    const double limit = planning_seconds();
    library_.get<void(double)>("fftwf_set_timelimit")(limit / static_cast<double>(plans_.size()));
    // Measuring overwrites the arrays, so it gets its own.
    const auto in = context.allocate<Complex>(rows_ * n + 1);
    const auto out = context.allocate<Complex>(rows_ * n + 1);
    bool learned = false;
    bool estimated = false;
    for (auto& [key, plan] : plans_) {
      const auto make = [&, rows = key.first, shift = key.second](unsigned flags) -> std::shared_ptr<void> {
        const Dimension points{n, 1, 1};
        const Dimension batch{rows, n, n};
        void* made = library_.get<PlanFunction>("fftwf_plan_guru64_dft")(
            1, &points, 1, &batch, in.data() + shift, out.data() + shift, kForward,
            kMeasureAndPreserveInput | flags);
        if (made == nullptr) return nullptr;
        return {made, library_.get<void(void*)>("fftwf_destroy_plan")};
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

  SharedLibrary library_;
  void (*execute_)(void*, const Complex*, Complex*);
  Index rows_ = 1;  ///< In one call of a plan.
  /// By rows, and by points past a 16-byte boundary.
  std::map<std::pair<Index, Index>, std::shared_ptr<void>> plans_;
};

FAIRSPEED_CONTENDER(Fft, "cpu/fftw", Tier::library, with_setup<Fftw>);

}  // namespace
}  // namespace fairspeed::fft

// Intel MKL's DFTI interface: a serial plan on each of our threads, or its own threads on one row after
// another. With fewer rows than threads either may be faster, so set-up tries both.
#include "cpu/runtime/mkl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "common/core/stopwatch.hpp"
#include "common/core/typed_contender.hpp"
#include "cpu/fft/row_calls.hpp"

namespace fairspeed::fft {
namespace {

// Values of the enumerations in mkl_dfti.h.
constexpr int kNumberOfTransforms = 7;
constexpr int kPlacement = 11;
constexpr int kInputDistance = 14;
constexpr int kOutputDistance = 15;
constexpr int kThreadLimit = 27;
constexpr int kComplex = 32;
constexpr int kInPlace = 43;
constexpr int kNotInPlace = 44;

/// On rows that fit in L1, MKL is faster if each is copied to the output in order and transformed there.
constexpr Index kLongestCopiedRow = 4096;

void check(long status) {
  if (status != 0) throw std::runtime_error(fmt::format("MKL's DFTI returned status {}", status));
}

/// A committed plan for `rows` transforms.
class Descriptor {
 public:
  Descriptor(const SharedLibrary& mkl, long n, long rows, long threads, int placement)
      : compute_(mkl.get<long(void*, void*, ...)>("DftiComputeForward")),
        handle_(nullptr, Free{mkl.get<long(void**)>("DftiFreeDescriptor")}) {
    void* handle = nullptr;
    check(mkl.get<long(void**, int, long)>("DftiCreateDescriptor_s_1d")(&handle, kComplex, n));
    handle_.reset(handle);
    auto* set = mkl.get<long(void*, int, ...)>("DftiSetValue");
    check(set(handle, kPlacement, placement));
    check(set(handle, kNumberOfTransforms, rows));
    check(set(handle, kInputDistance, n));
    check(set(handle, kOutputDistance, n));
    check(set(handle, kThreadLimit, threads));
    check(mkl.get<long(void*)>("DftiCommitDescriptor")(handle));
  }

  void compute(const Complex* in, Complex* out) const {
    check(compute_(handle_.get(), const_cast<Complex*>(in), out));
  }

 private:
  struct Free {
    long (*free)(void**);
    void operator()(void* handle) const { free(&handle); }
  };

  long (*compute_)(void*, void*, ...);
  std::unique_ptr<void, Free> handle_;
};

/// MKL gives a plan for a few long rows one thread, and a plan for one row all of them.
class OwnThreads {
 public:
  OwnThreads(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : mkl_(context), descriptor_(mkl_.library(), problem.n, 1, context.threads(), kNotInPlace) {}

  void wake() { mkl_.wake(); }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    mkl_.use_threads();
    for (Index at = 0; at < buffers.signal.size(); at += problem.n) {
      descriptor_.compute(&buffers.signal[at], &buffers.spectrum[at]);
    }
  }

 private:
  cpu::Mkl mkl_;
  Descriptor descriptor_;
};

class SerialPlans {
 public:
  SerialPlans(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : mkl_(context), rows_(rows_per_call(problem, context)), copies_(problem.n <= kLongestCopiedRow) {
    const auto add = [&](Index rows) {
      descriptors_.emplace_back(mkl_.library(), problem.n, rows, 1, copies_ ? kInPlace : kNotInPlace);
    };
    for (int i = 0; i < context.threads(); ++i) add(rows_);
    if (const Index rest = problem.batch % rows_) add(rest);
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    for_each_call(problem, buffers, rows_, [&](Index rows, const Complex* in, Complex* out) {
      if (copies_) std::copy_n(in, rows * problem.n, out);
      (rows == rows_ ? descriptors_[thread_slot()] : descriptors_.back()).compute(copies_ ? out : in, out);
    });
  }

 private:
  cpu::Mkl mkl_;
  Index rows_;
  bool copies_;
  /// One for each thread, since each holds a workspace; then one for the rows left over.
  std::vector<Descriptor> descriptors_;
};

/// The seconds of its fastest call, on memory of its own, since the real buffers have none during set-up.
double try_out(Instance& instance, Views shapes, Context& context) {
  constexpr int kCalls = 4;
  std::vector<View> views(shapes.begin(), shapes.end());
  std::vector<Allocation> memory;
  for (View& view : views) {
    view.handle = memory.emplace_back(context.device().allocate(view.bytes())).get();
    view.offset = 0;
    context.queue().fill(view, 0);
  }
  double least = INFINITY;
  for (int call = 0; call < kCalls; ++call) {
    const Stopwatch clock;
    context.queue().execute([&] { instance.run(views, context); });
    least = std::min(least, clock.seconds());
  }
  return least;
}

/// The harness treats a contender with threads of its own differently, so the two ways are two classes.
Contender mkl_contender() {
  Contender contender = make_contender<Fft>("cpu/mkl", Tier::library, with_setup<SerialPlans>);
  contender.set_up = [serial = contender.set_up,
                      threaded = make_contender<Fft>({}, Tier::library, with_setup<OwnThreads>).set_up](
                         const Case& of, Views views, Context& context) {
    const auto* problem = static_cast<const Fft*>(of.typed(typeid(Fft)));
    if (has_row_for_each_thread(*problem, context)) return serial(of, views, context);
    if (problem->batch == 1) return threaded(of, views, context);
    auto on_ours = serial(of, views, context);
    const double ours = try_out(*on_ours, views, context);
    auto on_its_own = threaded(of, views, context);
    return ours < try_out(*on_its_own, views, context) ? std::move(on_ours) : std::move(on_its_own);
  };
  return contender;
}

FAIRSPEED_REGISTER(mkl_contender());

}  // namespace
}  // namespace fairspeed::fft

// Intel MKL's DFTI interface: a serial plan on each of our threads, out of place or on a copy, or MKL's own
// threads. Which is fastest depends on the case and the CPU, so set-up tries them.
#include "cpu/runtime/mkl.hpp"

#include <fmt/format.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <thread>
#include <vector>

#include "common/core/stopwatch.hpp"
#include "common/core/typed_contender.hpp"
#include "cpu/fft/serial_calls.hpp"
#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::fft {
namespace {

// Values of the enumerations in mkl_dfti.h.
constexpr int kNumberOfTransforms = 7;
constexpr int kConjugateEvenStorage = 10;
constexpr int kPlacement = 11;
constexpr int kInputStrides = 12;
constexpr int kOutputStrides = 13;
constexpr int kInputDistance = 14;
constexpr int kOutputDistance = 15;
constexpr int kThreadLimit = 27;
constexpr int kComplex = 32;
constexpr int kReal = 33;
constexpr int kComplexComplex = 39;
constexpr int kInPlace = 43;
constexpr int kNotInPlace = 44;

/// A smaller case is over before a second thread could help.
constexpr Index kLeastTriedBytes = 32 << 10;
/// A larger transform gains nothing from a copy, nor from being left to one thread.
constexpr Index kMostCachedBytes = 8 << 20;
/// A larger buffer mostly evicts itself.
constexpr Index kMostFlushedBytes = 128 << 20;
/// MKL's threads stay busy for nearly this long after set-up has woken them, and would slow a serial plan.
constexpr std::chrono::milliseconds kSpinning{22};

void check(long status) {
  if (status != 0) throw std::runtime_error(fmt::format("MKL's DFTI returned status {}", status));
}

/// A committed plan for `count` transforms. In place, a real row is padded to the length of its spectrum.
class Descriptor {
 public:
  Descriptor(const SharedLibrary& mkl, const Fft& problem, long count, long threads, int placement)
      : compute_(mkl.get<long(void*, void*, ...)>("DftiComputeForward")),
        handle_(create(mkl, problem), Free{mkl.get<long(void**)>("DftiFreeDescriptor")}) {
    const auto set = [&](int which, auto value) {
      check(mkl.get<long(void*, int, ...)>("DftiSetValue")(handle_.get(), which, value));
    };
    const auto set_layout = [&](int strides_name, int distance_name, long row) {
      std::vector<long> strides(problem.dims + 1, 0);
      strides.back() = 1;
      for (Index axis = problem.dims - 2; axis >= 0; row *= problem.extents[axis--]) strides[axis + 1] = row;
      set(strides_name, strides.data());
      set(distance_name, row);
    };
    set(kPlacement, placement);
    set(kNumberOfTransforms, count);
    if (problem.is_real()) set(kConjugateEvenStorage, kComplexComplex);
    const bool padded = problem.is_real() && placement == kInPlace;
    set_layout(kInputStrides, kInputDistance, padded ? 2 * problem.bins() : problem.n);
    set_layout(kOutputStrides, kOutputDistance, problem.bins());
    set(kThreadLimit, threads);
    check(mkl.get<long(void*)>("DftiCommitDescriptor")(handle_.get()));
  }

  void compute(const void* in, void* out) const {
    check(compute_(handle_.get(), const_cast<void*>(in), out));
  }

 private:
  struct Free {
    long (*free)(void**);
    void operator()(void* handle) const { free(&handle); }
  };

  static void* create(const SharedLibrary& mkl, const Fft& problem) {
    const std::string name = fmt::format("DftiCreateDescriptor_{}_{}d", problem.is_double() ? 'd' : 's',
                                         problem.dims == 1 ? '1' : 'm');
    const int domain = problem.is_real() ? kReal : kComplex;
    void* handle = nullptr;
    check(problem.dims == 1 ? mkl.get<long(void**, int, long)>(name.c_str())(&handle, domain, problem.n)
                            : mkl.get<long(void**, int, long, const long*)>(name.c_str())(
                                  &handle, domain, problem.dims, problem.extents.data()));
    return handle;
  }

  long (*compute_)(void*, void*, ...);
  std::unique_ptr<void, Free> handle_;
};

/// MKL gives a plan for a few long rows one thread, and a plan for one row all of them.
template <bool kWholeBatch>
class OwnThreads {
 public:
  OwnThreads(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : mkl_(context),
        distances_(problem),
        descriptor_(mkl_.library(), problem, kWholeBatch ? problem.batch : 1, context.threads(),
                    kNotInPlace) {}

  void wake() { mkl_.wake(); }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    mkl_.use_threads();
    for (Index i = 0; i < (kWholeBatch ? 1 : problem.batch); ++i) {
      descriptor_.compute(reinterpret_cast<const std::byte*>(buffers.signal.data()) + i * distances_.in_bytes,
                          reinterpret_cast<std::byte*>(buffers.spectrum.data()) + i * distances_.out_bytes);
    }
  }

 private:
  cpu::Mkl mkl_;
  Distances distances_;
  Descriptor descriptor_;
};

/// With `kCopies`, the signal is copied to the output in order, and transformed there.
template <bool kCopies>
class SerialPlans {
 public:
  SerialPlans(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : mkl_(context),
        distances_(problem),
        count_(transforms_per_call(problem, context)),
        rows_(problem.is_real() ? problem.rows() : 0) {
    const auto add = [&](Index count) {
      descriptors_.emplace_back(mkl_.library(), problem, count, 1, kCopies ? kInPlace : kNotInPlace);
    };
    for (Index i = 0; i < std::min<Index>(context.threads(), problem.batch); ++i) add(count_);
    if (const Index rest = problem.batch % count_) add(rest);
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& context) const {
    const bool by_thread = has_transform_for_each_thread(problem, context);
    for_each_call(buffers, distances_, count_,
                  [&](Index first, Index count, const std::byte* in, std::byte* out) {
                    if constexpr (kCopies) copy(count, in, out);
                    (count == count_ ? descriptors_[by_thread ? thread_slot() : first] : descriptors_.back())
                        .compute(kCopies ? out : in, out);
                  });
  }

 private:
  void copy(Index count, const std::byte* in, std::byte* out) const {
    if (rows_ == 0) {
      std::copy_n(in, count * distances_.in_bytes, out);
      return;
    }
    const Index in_row = distances_.in_bytes / rows_;
    const Index out_row = distances_.out_bytes / rows_;
    for (Index row = 0; row < count * rows_; ++row)
      std::copy_n(in + row * in_row, in_row, out + row * out_row);
  }

  cpu::Mkl mkl_;
  Distances distances_;
  Index count_;  ///< Transforms in a call.
  Index rows_;   ///< Of a transform, if each must be padded; else 0.
  /// One for each thread, or each of fewer transforms, since it holds a workspace; then one for those left
  /// over.
  std::vector<Descriptor> descriptors_;
};

using Way = std::unique_ptr<Instance> (*)(const Fft&, Views, Context&);

template <class State>
std::unique_ptr<Instance> way(const Fft& problem, Views views, Context& context) {
  return make_instance<Fft>(with_setup<State>, problem, views, context);
}

/// Those that could be the fastest, with serial plans first.
std::vector<Way> ways_for(const Fft& problem, const Context& context) {
  const Index bytes = Distances(problem).in_bytes;
  if (bytes * problem.batch < kLeastTriedBytes) return {way<SerialPlans<false>>};
  std::vector<Way> ways;
  if (problem.batch > 1 || bytes <= kMostCachedBytes) ways.push_back(way<SerialPlans<false>>);
  if (bytes <= kMostCachedBytes && has_transform_for_each_thread(problem, context)) {
    ways.push_back(way<SerialPlans<true>>);
  }
  if (problem.batch < 2 * context.threads()) {
    ways.push_back(way<OwnThreads<false>>);
    if (problem.batch > 1 && problem.dims > 1) ways.push_back(way<OwnThreads<true>>);
  }
  return ways;
}

/// The seconds of its fastest call, with the data out of the caches as in a timed one.
double try_out(Instance& instance, Views views, Context& context) {
  constexpr int kCalls = 4;
  double least = INFINITY;
  for (int call = 0; call < kCalls; ++call) {
    for (const View& view : views) {
      const auto* bytes = static_cast<const std::byte*>(view.pointer());
      const auto size = static_cast<Index>(view.bytes());
      for (Index at = 0; at < size && size <= kMostFlushedBytes; at += kLineBytes)
        hwy::FlushCacheline(bytes + at);
    }
    instance.has_own_threads() ? instance.wake() : context.queue().wake();
    const Stopwatch clock;
    context.queue().execute([&] { instance.run(views, context); });
    least = std::min(least, clock.seconds());
  }
  return least;
}

/// The harness treats a contender with threads of its own differently, so each way is a class. They are tried
/// on memory of their own, since the real buffers have none during set-up.
std::unique_ptr<Instance> fastest_way(const Case& of, Views shapes, Context& context) {
  const auto& problem = *static_cast<const Fft*>(of.typed(typeid(Fft)));
  std::vector<std::unique_ptr<Instance>> instances;
  for (const Way make : ways_for(problem, context)) instances.push_back(make(problem, shapes, context));
  if (instances.size() == 1) return std::move(instances.front());

  std::vector<View> views(shapes.begin(), shapes.end());
  std::vector<Allocation> memory;
  for (View& view : views) {
    view.handle = memory.emplace_back(context.device().allocate(view.bytes())).get();
    view.offset = 0;
    context.queue().fill(view, 0);
  }
  std::this_thread::sleep_for(kSpinning);
  std::vector<double> seconds(instances.size());
  std::ranges::transform(instances, seconds.begin(),
                         [&](auto& one) { return try_out(*one, views, context); });
  return std::move(instances[std::ranges::min_element(seconds) - seconds.begin()]);
}

FAIRSPEED_REGISTER(Contender{.workload = std::string(Fft::about.name),
                             .name = "cpu/mkl",
                             .tier = Tier::library,
                             .set_up = fastest_way});

}  // namespace
}  // namespace fairspeed::fft

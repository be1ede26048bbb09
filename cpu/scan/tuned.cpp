// A scan is limited by memory bandwidth, so it must read its input once and write past the caches, as a copy
// does. This is Merrill and Garland's single pass ("Single-pass parallel prefix scan with decoupled
// look-back", 2016), over chunks that stay in L2.
//
// Threads take chunks in order. A thread publishes the sum of a chunk as soon as it has it in its cache, and
// scans it two turns later. By then the sums of the chunks before it are nearly always published. It adds up
// any that is not itself, so no thread waits for another. While it scans one chunk it fetches the next.
#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/scan/running_sum.hpp"
#include "workloads/scan/scan.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scan/tuned.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/reduce/sum-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::scan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Three chunks fit in the smallest L2. Parts a power of two apart would contend for its sets.
constexpr Index kLongestChunkBytes = 8 * (128 + 9) * kLineBytes;
/// Shorter arrays are cut finer, in multiples of this, so that every thread has work.
constexpr Index kShortestChunkBytes = 1 << 13;
/// A chunk is fetched in this many parts at once, which keeps more reads in flight.
constexpr Index kParts = 8;

/// Prefix sums within a vector: for each power of two, every lane adds the one that far below it.
template <class T>
class LaneScan {
 public:
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr int kLanes = hn::MaxLanes(Tag());

  HWY_INLINE LaneScan() {
    for (int step = 0; step < kSteps; ++step) {
      below_[step] = hn::IndicesFromVec(Tag(), hn::Max(hn::Iota(Whole(), -(1 << step)), hn::Zero(Whole())));
      has_below_[step] = hn::Not(hn::FirstN(Tag(), 1 << step));
    }
  }

  HWY_INLINE Vector sums(Vector v) const {
    for (int step = 0; step < kSteps; ++step) {
      v = hn::Add(v, hn::IfThenElseZero(has_below_[step], hn::TableLookupLanes(v, below_[step])));
    }
    return v;
  }

  static HWY_INLINE Vector last_in_all(Vector v) {
    return hn::TableLookupLanes(v, hn::IndicesFromVec(Tag(), hn::Set(Whole(), kLanes - 1)));
  }

 private:
  using Whole = hn::RebindToSigned<Tag>;
  static constexpr int kSteps = hwy::CeilLog2(kLanes);

  decltype(hn::IndicesFromVec(Tag(), hn::Zero(Whole()))) below_[kSteps];
  hn::Mask<Tag> has_below_[kSteps];
};

/// Scans a chunk that is in the cache, and meanwhile fetches one as long from `later`.
template <class T>
void scan_chunk(const T* x, T* sums, Index count, Total<T> before, const T* later) {
  constexpr Index kLine = kLineBytes / sizeof(T);
  const hn::ScalableTag<T> d;
  const LaneScan<T> lanes;
  const Index lines = count / kLine;
  // The chunk's own sums start from zero, so that they are not rounded at the size of all that came before.
  const auto offset = hn::Set(d, static_cast<T>(before));
  auto within = hn::Zero(d);
  for (Index line = 0; line < lines; ++line) {
    prefetch_to_l2(later + (line % kParts * (lines / kParts) + line / kParts) * kLine);
    const auto start = hn::Add(offset, within);
    auto of_line = hn::Zero(d);
    for (Index i = 0; i < kLine; i += lanes.kLanes) {
      const auto own = lanes.sums(hn::Load(d, x + line * kLine + i));
      of_line = i == 0 ? own : hn::Add(own, of_line);
      hn::Stream(hn::Add(start, of_line), d, sums + line * kLine + i);
      of_line = lanes.last_in_all(of_line);
    }
    within = hn::Add(within, of_line);
  }
  running_sum(x, sums, lines * kLine, count, before + hn::GetLane(within));
}

template <class T>
class SinglePass {
 public:
  SinglePass(const T* x, T* sums, Index n)
      : x_(x), sums_(sums), n_(n), length_(chunk_length(n)), published_(ceil_div(n, length_)) {}

  Index chunks() const { return std::ssize(published_); }

  /// One thread's share.
  void work() {
    Index current = next_++;
    publish(current);
    Index following = next_++;
    publish(following);
    Index added = 0;
    Total<T> before = 0;
    while (current < chunks()) {
      for (; added < current; ++added) before += publish(added);
      const Index later = next_++;
      const Index fetched = (later + 1) * length_ <= n_ ? later : current;
      scan_chunk(x_ + current * length_, sums_ + current * length_, size(current), before,
                 x_ + fetched * length_);
      publish(later);
      current = std::exchange(following, later);
    }
    hwy::FlushStream();
  }

 private:
  struct Sum {
    std::atomic<Total<T>> value;
    std::atomic<bool> is_known;
  };

  static Index chunk_length(Index n) {
    const Index share = round_up(ceil_div(n * sizeof(T), Index{4} * thread_count()), kShortestChunkBytes);
    return std::min(share, kLongestChunkBytes) / sizeof(T);
  }

  Index size(Index chunk) const { return std::min(length_, n_ - chunk * length_); }

  /// The chunk's sum, which is worked out unless some thread has done so. Nothing needs that of the last.
  Total<T> publish(Index chunk) {
    if (chunk + 1 >= chunks()) return 0;
    Sum& sum = published_[chunk];
    if (!sum.is_known.load(std::memory_order_acquire)) {
      sum.value.store(reduce::HWY_NAMESPACE::sum_of(x_ + chunk * length_, length_),
                      std::memory_order_relaxed);
      sum.is_known.store(true, std::memory_order_release);
    }
    return sum.value.load(std::memory_order_relaxed);
  }

  const T* x_;
  T* sums_;
  Index n_;
  Index length_;
  std::vector<Sum> published_;
  alignas(kLineBytes) std::atomic<Index> next_ = 0;
};

void scan_all(const Scan& problem, const Scan::Buffers& buffers) {
  Scan::Elements::with(problem.element(), [&]<class T>(T) {
    SinglePass<T> pass(buffers.x.as<T>().data(), buffers.sums.as<T>().data(), problem.n);
    parallel_for(std::min<Index>(thread_count(), ceil_div(pass.chunks(), 2)), [&](Index) { pass.work(); });
  });
}

}  // namespace
}  // namespace fairspeed::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::scan {
namespace {

HWY_EXPORT(scan_all);

void run(const Scan& problem, const Scan::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(scan_all)(problem, buffers);
}

FAIRSPEED_CONTENDER(Scan, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::scan
#endif  // HWY_ONCE

#include "cpu/fft/schedule.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "cpu/runtime/prefetch.hpp"

namespace fairspeed::fft {
namespace {

/// Caches fetch lines in pairs.
constexpr Index kApartBytes = 2 * kLineBytes;
/// Scratch memory is cold in a thread's first piece, which for a small case is the only one.
constexpr Index kMostPrefetchedBytes = 64 << 10;
/// Some tens of microseconds. A longer wait may be for a thread that has lost its CPU.
constexpr int kSpins = 1 << 10;

void wait_for(const std::atomic<Index>& done, Index count) {
  for (Index spins = 0; done.load(std::memory_order_acquire) < count; ++spins) {
    spins < kSpins ? hwy::Pause() : std::this_thread::yield();
  }
}

}  // namespace

Schedule::Schedule(std::vector<Step> steps, int threads, const Context& context) : steps_(std::move(steps)) {
  threads_ = static_cast<int>(std::min<Index>(threads, std::ranges::max(steps_, {}, &Step::pieces).pieces));
  work_bytes_ = round_up(std::ranges::max(steps_, {}, &Step::work_bytes).work_bytes + 1, kApartBytes);
  work_ = context.allocate<std::byte>(work_bytes_ * threads_);
}

// Pieces are claimed in order, so a thread only ever waits for pieces that are running. The threads need not
// all come. At most two steps run at once, so the even and the odd steps each count their finished pieces.
void Schedule::run(const void* signal, void* spectrum) const {
  alignas(kApartBytes) std::atomic<Index> claimed = 0;
  alignas(kApartBytes) std::array<std::atomic<Index>, 2> done{};
  const auto take_pieces = [&](Index thread) {
    std::byte* work = work_.data() + thread * work_bytes_;
    prefetch_to_l2(work, std::min(work_bytes_, kMostPrefetchedBytes));
    std::array<Index, 2> earlier{};
    Index piece = claimed++;
    for (Index number = 0; number < std::ssize(steps_); ++number) {
      const Step& step = steps_[number];
      const Index own = number % 2;
      const Index first = earlier[0] + earlier[1];
      for (; piece < first + step.pieces; piece = claimed++) {
        wait_for(done[own], earlier[own]);
        wait_for(done[1 - own], earlier[1 - own] - (step.overlaps ? steps_[number - 1].pieces : 0));
        step.run(piece - first, signal, spectrum, work);
        hwy::FlushStream();
        done[own].fetch_add(1, std::memory_order_release);
      }
      earlier[own] += step.pieces;
    }
  };
  threads_ == 1 ? take_pieces(0) : parallel_for(threads_, take_pieces);
}

}  // namespace fairspeed::fft

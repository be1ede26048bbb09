// A roof is the best of several short trials: interference only ever slows a trial, and the kinds of trial
// take turns so that one disturbance cannot spoil all of a kind.
#include "cpu/runtime/roofs.hpp"

#include <algorithm>
#include <atomic>

#include "common/core/parallel.hpp"
#include "common/core/stopwatch.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/roof_kernels.hpp"

namespace fairspeed::cpu {
namespace {

constexpr double kTotalSeconds = 0.9;
constexpr int kLeastRounds = 3;
constexpr double kBurnSeconds = 0.015;
// For the roofs that only name limits, and those that few cases have.
constexpr double kShortSeconds = 0.004;
constexpr int kBarriers = 200;

constexpr Index kCacheMultiple = 8;
constexpr Index kLeastBytes = Index{512} << 20;
constexpr Index kMostBytes = Index{1} << 30;
// Long enough for the prefetchers, short enough to balance. Its streams must not lie a power of two apart.
constexpr Index kPiece = 268 * kStreamMultiple;

// One thread reads this share of the arrays, which the last pass of all threads has left outside the caches.
constexpr Index kOneThreadOneIn = 8;

double rate_of(Team& team, double seconds, FunctionRef<Index()> burn) {
  std::atomic<Index> operations = 0;
  team.on_each_thread([](int) {});
  const Stopwatch clock;
  team.on_each_thread([&](int) {
    Index done = 0;
    do {
      done += burn();
    } while (clock.seconds() < seconds);
    operations += done;
  });
  return static_cast<double>(operations) / clock.seconds();
}

double barrier_rate(Team& team) {
  team.on_each_thread([](int) {});
  const Stopwatch clock;
  int done = 0;
  do {
    team.on_each_thread([](int) {});
  } while (++done < kBarriers && clock.seconds() < kShortSeconds);
  return done / clock.seconds();
}

// Two arrays that together are several times the caches.
class Streams {
 public:
  Streams(Team& team, Index cache_bytes)
      : count_(length(cache_bytes)), memory_(allocate_host(team, 2 * count_ * sizeof(float))) {
    team.execute([&] {
      parallel_for(2 * count_, kPiece, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) data()[i] = static_cast<float>(static_cast<int>(i) + 1);
      });
    });
  }

  /// The best of three loops, each on its own `one_in`th of the arrays, or all on the whole.
  double bandwidth(Team& team, Index one_in) {
    const Index length = count_ / one_in / kStreamMultiple * kStreamMultiple;
    const auto part = [&](Index i) { return data() + i % one_in * length; };
    return std::max({rate(team, stream_read, 2, part(0), length),
                     rate(team, stream_saxpy, 3, part(1), length),
                     rate(team, stream_copy, 2, part(2), length)});
  }

  double random_rate(Team& team, Index most_bytes) {
    const Index bytes = std::min<Index>(most_bytes, 2 * count_ * sizeof(float));
    return rate_of(team, kShortSeconds, [&] { return read_at_random(data(), bytes, ++seed_); });
  }

 private:
  /// `accesses` is the number of floats that `loop` reads or writes for each index.
  template <class Loop>
  double rate(Team& team, Loop loop, int accesses, float* x, Index length) {
    team.on_each_thread([](int) {});
    const Stopwatch clock;
    team.execute([&] {
      parallel_for(length, kPiece,
                   [&](Index begin, Index end) { loop(x + begin, x + count_ + begin, end - begin); });
    });
    return static_cast<double>(length * accesses * sizeof(float)) / clock.seconds();
  }

  static Index length(Index cache_bytes) {
    const Index wanted = std::clamp(kCacheMultiple * cache_bytes, kLeastBytes, kMostBytes);
    const Index bytes = std::min(wanted, static_cast<Index>(free_host_bytes() / 2));
    return round_up(bytes / 2 / sizeof(float), kPiece);
  }
  float* data() const { return static_cast<float*>(memory_.get()); }

  Index count_;
  Allocation memory_;
  std::atomic<std::uint64_t> seed_ = 0;
};

}  // namespace

Roofs measure_roofs(Team& team, Team& one_thread, Index cache_bytes) {
  Streams streams(team, cache_bytes);
  Roofs roofs;
  const auto try_each = [&](Team& who, const std::string& suffix, double burn_seconds, Index one_in) {
    const auto offer = [&](const std::string& name, double rate) {
      roofs[name + suffix] = std::max(roofs[name + suffix], rate);
    };
    offer("f32", rate_of(who, burn_seconds, [] { return burn_f32(); }));
    offer("f64", rate_of(who, burn_seconds, [] { return burn_f64(); }));
    for (const DType narrow : {DType::bf16, DType::f16, DType::i8}) {
      offer(std::string(to_string(narrow)),
            rate_of(who, kShortSeconds, [&] { return burn_products(narrow); }));
    }
    offer(kTranscendental, rate_of(who, kShortSeconds, [] { return burn_transcendentals(); }));
    offer(kRoot, rate_of(who, kShortSeconds, [] { return burn_roots(); }));
    offer(kRandom, streams.random_rate(who, kMostBytes));
    // The first of these two fills the caches.
    for (int i = 0; i < 2; ++i) offer(kRandomCached, streams.random_rate(who, kCachedTableBytes));
    offer(kBandwidth, streams.bandwidth(who, one_in));
  };
  const Stopwatch clock;
  for (int round = 0; round < kLeastRounds || clock.seconds() < kTotalSeconds; ++round) {
    roofs[kLaunch] = roofs[kBarrier] = std::max(roofs[kBarrier], barrier_rate(team));
    try_each(team, "", kBurnSeconds, 1);
    try_each(one_thread, kOfOneThread, kShortSeconds, kOneThreadOneIn);
  }
  return roofs;
}

}  // namespace fairspeed::cpu

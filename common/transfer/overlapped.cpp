#include "common/transfer/overlapped.hpp"

#include "common/call/quiet.hpp"
#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/stats/statistics.hpp"
#include "common/transfer/copies.hpp"
#include "common/transfer/primer.hpp"

namespace fairspeed {
namespace {

constexpr double kLongestTunedCall = 1;
// Under this time, one count of parts can seem this much slower than another by chance.
constexpr double kNoisyCall = 0.002;
constexpr double kNoisyCallMargin = 1.2;
constexpr int kBareSamples = 5;

}  // namespace

Overlapped::Overlapped(const Route& route, BufferSet host) : route_(route), host_(std::move(host)) {
  const Index most = Partition(route.part).most_parts();
  if (!route.caller.keeps_to_queue()) {
    throw Skipped("a Python contender has queues of its own, which cannot be pipelined");
  }
  stages_ = cut_into(most);
}

std::unique_ptr<Stages> Overlapped::cut_into(Index parts) const {
  return std::make_unique<Stages>(route_.platform().device(route_.device), route_.contender, route_.part,
                                  parts, route_.resident, host_);
}

// More parts hide more of the copies, but a kernel on too few items leaves part of the GPU idle.
void Overlapped::tune(FunctionRef<double()> usual_seconds) {
  double best = usual_seconds();
  std::unique_ptr<Stages> chosen = std::move(stages_);
  for (Index parts = chosen->parts() / 2; parts > 0 && best <= kLongestTunedCall; parts /= 2) {
    stages_ = cut_into(parts);
    parts = stages_->parts();
    const double seconds = usual_seconds();
    if (seconds > best * (best < kNoisyCall ? kNoisyCallMargin : 1)) break;
    if (seconds < best) {
      chosen = std::move(stages_);
      best = seconds;
    }
  }
  stages_ = std::move(chosen);
}

void Overlapped::prepare() { poison_inputs(route_.queue, route_.specs, route_.resident); }

void Overlapped::prime() {
  stages_->prime(route_.platform().kept<Primer>(route_.device).scratch(HostMemory::pinned));
}

void Overlapped::perform(bool /*phases*/) {
  stages_->submit();
  route_.queue.finish();
}

void Overlapped::describe(Measurement& row) const {
  row.setup_seconds = stages_->setup_seconds();
  row.build_seconds = stages_->build_seconds();
}

void Overlapped::follow_up(Measurement& row) {
  route_.platform().host_queue().evict_caches();
  wait_until_quiet();
  std::vector<double> seconds;
  while (seconds.size() < kBareSamples) {
    const Stopwatch clock;
    stages_->submit_copies_alone();
    route_.queue.finish();
    seconds.push_back(clock.seconds());
  }
  row.overlap = Overlap{stages_->parts(), median(seconds)};
}

}  // namespace fairspeed

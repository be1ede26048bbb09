#include "common/measure/trial.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/call/quiet.hpp"
#include "common/core/stopwatch.hpp"
#include "common/measure/timed_region.hpp"
#include "common/stats/statistics.hpp"
#include "common/transfer/copies.hpp"

namespace fairspeed {
namespace {

// Cold host code adds up to 0.2 ms to a launch, which is nothing to a longer call.
constexpr double kLongestRehearsal = 0.05;
// Calls on each setting that a mode tries. A short call is cheap to repeat.
constexpr std::size_t kTuningCalls = 3;
constexpr std::size_t kShortTuningCalls = 9;
constexpr double kShortCall = 0.002;

Check broken_rule(std::string detail) { return {NAN, 0, std::move(detail)}; }

}  // namespace

Trial::Trial(Workspace& workspace, const Contender& contender, int threads, std::shared_ptr<const Case> part)
    : part_(std::move(part)),
      device_(contender.device()),
      on_host_(device_ == kHostDevice),
      context_(workspace.platform().device(device_), workspace.platform().queue(device_, threads), threads),
      route_(route_for(workspace, contender)) {}

Route Trial::route_for(Workspace& workspace, const Contender& contender) {
  const std::vector<BufferSpec> specs = part_->buffers();
  const BufferSet resident = narrowed(workspace.resident(device_), specs);
  wait_until_quiet();
  const Stopwatch clock;
  caller_ = set_up_caller(contender, *part_, resident, context_);
  setup_seconds_ = clock.seconds();
  return {workspace, contender, *part_, specs, resident, context_.queue(), *caller_};
}

Sample Trial::sample(const Conditions& conditions) {
  Mode& moving = mode(conditions.transfer);
  Sample sample{.disturbed = !prepare(moving, conditions.cold)};
  {
    const TimedRegion region(route_.queue, route_.contender);
    const Stopwatch clock;
    moving.perform(conditions.phases);
    sample.seconds = clock.seconds();
  }
  caller_->collect();
  sample.phases = moving.take_phases();
  rehearses_ |= !on_host_ && sample.seconds < kLongestRehearsal;
  return sample;
}

bool Trial::prepare(Mode& moving, bool cold) {
  Workspace& workspace = route_.workspace;
  Queue& queue = route_.queue;
  Queue& host_queue = route_.platform().host_queue();
  queue.take_intervals();  // Forgets the marks of a contender that threw part-way.

  bool quiet = wait_until_quiet();
  // The previous turn was another contender's, so a warm start has to bring this one's own data in again.
  if (!cold) call();
  if (moving.uses_host()) workspace.reset(host_queue, moving.host());
  if (cold && moving.uses_host()) host_queue.evict_caches();
  // `wake` warms the driver's part of a launch. A library's or a guest's is far longer, and needs a call.
  if (cold && rehearses_) call();
  if (!on_host_) workspace.reset(queue, route_.resident);
  moving.prepare();
  if (cold && !on_host_) queue.evict_caches();
  caller_->prepare();

  // The threads that did the work above may stay awake only if the contender is about to use all of them.
  if (quiet && (caller_->has_own_threads() || &queue != &host_queue)) quiet = wait_until_quiet();
  moving.prime();
  caller_->wake();
  queue.finish();
  return quiet;
}

void Trial::call() {
  route_.workspace.reset(route_.queue, route_.resident);
  caller_->prepare();
  caller_->call();
  route_.queue.finish();
  caller_->collect();
}

Check Trial::verify(std::string_view transfer) {
  Mode& moving = mode(transfer);
  moving.fetch();
  if (const auto name = route_.workspace.repair_inputs(device_)) {
    return broken_rule(fmt::format("it changed '{}', which is read-only", *name));
  }
  if (const auto name = overfull_output(route_.specs, moving.host())) {
    return broken_rule(fmt::format("the count of '{}' is past its capacity", *name));
  }
  return route_.workspace.verify(*part_, moving.host(), route_.contender.arithmetic);
}

Mode& Trial::mode(std::string_view transfer) {
  const auto found = modes_.find(transfer);
  return found != modes_.end() ? *found->second
                               : *modes_.emplace(transfer, make_mode(transfer, route_)).first->second;
}

void Trial::tune(const Conditions& conditions) {
  mode(conditions.transfer).tune([&] {
    std::vector<double> seconds{sample(conditions).seconds};
    const std::size_t calls = seconds.front() < kShortCall ? kShortTuningCalls : kTuningCalls;
    while (seconds.size() < calls) seconds.push_back(sample(conditions).seconds);
    return median(seconds);
  });
}

Repetition Trial::repetition(std::string_view transfer) { return repeat_calls(route_, mode(transfer)); }

std::vector<KernelInfo> Trial::kernels() {
  if (!caller_->keeps_to_queue()) return {};
  return route_.queue.inspect([&] { caller_->call(); });
}

std::string describe(const Check& check) {
  if (std::isnan(check.error)) return check.detail.empty() ? "the output is NaN or unwritten" : check.detail;
  return fmt::format("{}{}error {:.3g} is past the tolerance {:.3g}", check.detail,
                     check.detail.empty() ? "" : ": ", check.error, check.tolerance);
}

}  // namespace fairspeed

#include "common/measure/trial.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/call/quiet.hpp"
#include "common/core/stopwatch.hpp"
#include "common/measure/cpu_time.hpp"
#include "common/measure/lead_up.hpp"
#include "common/measure/timed_region.hpp"
#include "common/stats/statistics.hpp"
#include "common/transfer/copies.hpp"

namespace fairspeed {
namespace {

// Calls on each setting that a mode tries. A short call is cheap to repeat.
constexpr std::size_t kTuningCalls = 3;
constexpr std::size_t kShortTuningCalls = 9;
constexpr double kShortCall = 0.002;

Check broken_rule(std::string detail) { return {NAN, 0, std::move(detail)}; }

}  // namespace

Trial::Trial(Workspace& workspace, const Contender& contender, int threads, std::shared_ptr<const Case> part)
    : part_(std::move(part)),
      context_(workspace.platform().device(contender.device()),
               workspace.platform().queue(contender.device(), threads), threads),
      route_(route_for(workspace, contender)),
      inputs_(&workspace.inputs().first()) {}

Route Trial::route_for(Workspace& workspace, const Contender& contender) {
  const std::vector<BufferSpec> specs = part_->buffers();
  const BufferSet resident = narrowed(workspace.resident(contender.device()), specs);
  wait_until_quiet();
  const Stopwatch clock;
  caller_ = set_up_caller(contender, *part_, resident, context_);
  setup_seconds_ = clock.seconds();
  return {workspace, contender, contender.device(), *part_, specs, resident, context_.queue(), *caller_};
}

Sample Trial::sample(const Conditions& conditions, const InputSet& inputs) {
  Mode& moving = mode(conditions.transfer);
  const bool counts_cpu = route_.on_host() && (conditions.phases || least_seconds_ > kShortCall);
  const std::optional<CpuClock> cpu = counts_cpu ? std::optional(CpuClock()) : std::nullopt;
  const InputSet& shown = conditions.surprise ? route_.workspace.inputs().first() : inputs;
  const InputSet& previous = conditions.surprise ? shown : *inputs_;
  Sample sample{.disturbed = !lead_up(route_, moving, {shown, previous, conditions.cold, least_seconds_})};
  if (conditions.surprise) load(moving, inputs);
  inputs_ = &inputs;

  const Stopwatch window;
  const double cpu_before = cpu ? cpu->seconds() : 0;
  {
    const TimedRegion region(route_.queue, route_.contender);
    const Stopwatch clock;
    moving.perform(conditions.phases);
    sample.seconds = clock.seconds();
  }
  if (route_.on_host()) glance_ = Glance(route_.specs, caller_->answer());
  if (cpu) {
    sample.cpu_seconds = cpu->seconds() - cpu_before;
    sample.window_seconds = window.seconds();
  }
  caller_->collect();
  sample.phases = moving.take_phases();
  least_seconds_ = least_seconds_ > 0 ? std::min(least_seconds_, sample.seconds) : sample.seconds;
  longest_seconds_ = std::max(longest_seconds_, sample.seconds);
  return sample;
}

void Trial::load(const Mode& moving, const InputSet& inputs) {
  if (!moving.uses_host()) return route_.restore(inputs);
  route_.workspace.restore(std::string(kHostDevice), moving.host(), inputs);
}

void Trial::call() {
  inputs_ = &route_.workspace.inputs().first();
  route_.restore(*inputs_);
  caller_->prepare();
  caller_->call();
  route_.queue.finish();
  caller_->collect();
}

BufferSet Trial::answer(std::string_view transfer) {
  BufferSet buffers = mode(transfer).host();
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (route_.specs[i].role == Role::input) buffers[i].handle = inputs_->views[i].handle;
  }
  return buffers;
}

Check Trial::check(std::string_view transfer) {
  Answers& answers = route_.workspace.answers();
  mode(transfer).fetch();
  const BufferSet after = answer(transfer);
  const std::optional<Glance> glance = std::exchange(glance_, std::nullopt);
  const std::uint64_t digest = answers.digest_of(after);
  // On inputs that may be no valid problem, only an earlier answer, or none, can prove anything.
  if (!inputs_->generated && !passed_.contains(digest) && !answers.is_unwritten(after, *inputs_)) {
    return {};
  }
  if (const auto name = overfull_output(route_.specs, after)) {
    return broken_rule(fmt::format("the count of '{}' is past its capacity", *name));
  }
  Check found = answers.verify(*part_, *inputs_, after, digest, route_.contender.arithmetic);
  if (glance && *glance != Glance(route_.specs, after)) return unfinished_answer();
  if (!found.passed() && passed_.contains(digest))
    return broken_rule("it gave its answer to other inputs again");
  if (found.passed() && passed_.insert(digest).second && only_zeros_) {
    only_zeros_ = answers.is_all_zeros(after);
  }
  return found;
}

Check Trial::verify(std::string_view transfer) {
  const Check found = check(transfer);
  const auto name = route_.workspace.changed_input(route_.device, route_.resident, *inputs_);
  return name ? broken_rule(fmt::format("it changed '{}', which is read-only", *name)) : found;
}

Mode& Trial::mode(std::string_view transfer) {
  const auto found = modes_.find(transfer);
  return found != modes_.end() ? *found->second
                               : *modes_.emplace(transfer, make_mode(transfer, route_)).first->second;
}

void Trial::tune(const Conditions& conditions) {
  mode(conditions.transfer).tune([&] {
    std::vector<double> seconds{sample(conditions, *inputs_).seconds};
    const std::size_t calls = seconds.front() < kShortCall ? kShortTuningCalls : kTuningCalls;
    while (seconds.size() < calls) seconds.push_back(sample(conditions, *inputs_).seconds);
    return median(seconds);
  });
}

Repetition Trial::repetition(std::string_view transfer) {
  load(mode(transfer), *inputs_);
  return repeat_calls(route_, mode(transfer), *inputs_);
}

Trace Trial::trace() {
  route_.restore(route_.workspace.inputs().first());
  caller_->prepare();
  const Trace seen = route_.queue.trace([&] {
    caller_->call();
    route_.queue.finish();
  });
  caller_->collect();
  return seen;
}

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

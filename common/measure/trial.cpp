#include "common/measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/core/error.hpp"
#include "common/core/stopwatch.hpp"
#include "common/measure/primer.hpp"
#include "common/measure/quiet.hpp"
#include "common/measure/statistics.hpp"
#include "common/measure/transfer.hpp"

namespace fairspeed {
namespace {

// Cold host code adds up to 0.2 ms to a launch, which is nothing to a longer call.
constexpr double kLongestRehearsal = 0.05;
// Calls on each number of slices that is tried, and the call that is too slow to try another.
constexpr int kTuningCalls = 3;
constexpr double kLongestTunedCall = 1;
// A short call is cheap to repeat, and one count can seem this much slower than another by chance.
constexpr double kShortCall = 0.002;
constexpr int kShortTuningCalls = 9;
constexpr double kShortCallNoise = 1.2;
constexpr int kBareSamples = 5;

/// What a profiler sees of a timed call: a region "timed", and in it one such as "gemm.cuda.tuned".
class TimedRegion {
 public:
  TimedRegion(Queue& queue, const Contender& contender) : queue_(queue) {
    std::string name = contender.workload + '.' + contender.name;
    std::ranges::replace(name, '/', '.');  // A slash has a meaning of its own in Nsight Compute's filters.
    queue_.begin_region("timed");
    queue_.begin_region(name);
  }
  TimedRegion(const TimedRegion&) = delete;
  TimedRegion& operator=(const TimedRegion&) = delete;
  ~TimedRegion() {
    queue_.end_region();
    queue_.end_region();
  }

 private:
  Queue& queue_;
};

Check broken_rule(std::string detail) { return {NAN, 0, std::move(detail)}; }

}  // namespace

Trial::Trial(Workspace& workspace, const Contender& contender, int threads, std::shared_ptr<const Case> part)
    : workspace_(&workspace),
      contender_(&contender),
      device_(contender.device()),
      arithmetic_(contender.arithmetic),
      on_host_(device_ == kHostDevice),
      part_(std::move(part)),
      specs_(part_->buffers()),
      resident_(narrowed(workspace.resident(device_), specs_)),
      context_(workspace.platform().device(device_), workspace.platform().queue(device_, threads), threads) {
  const BufferSet constants = constants_alone(specs_, resident_);
  wait_until_quiet();
  const Stopwatch clock;
  context_.queue().execute([&] { instance_ = contender.set_up(*part_, constants, context_); });
  context_.queue().finish();
  setup_seconds_ = clock.seconds();
  guest_ = dynamic_cast<GuestInstance*>(instance_.get());
}

// More slices hide more of the copies, but a kernel on too few items leaves part of the GPU idle.
const Pipeline& Trial::overlap(const std::optional<Conditions>& tune_in) {
  if (pipeline_) return *pipeline_;
  const Index most = Splitting(*part_).most_slices();
  if (guest_ != nullptr) throw Skipped("a Python contender has queues of its own, which cannot be pipelined");
  Device& gpu = workspace_->platform().device(device_);
  const BufferSet host = answer(kOverlapped);
  std::unique_ptr<Pipeline> chosen;
  double best = std::numeric_limits<double>::infinity();
  for (Index count = most; count > 0; count /= 2) {
    pipeline_ = std::make_unique<Pipeline>(gpu, *contender_, *part_, count, resident_, host);
    if (!tune_in) return *pipeline_;
    count = pipeline_->slices();
    const double seconds = usual_seconds(*tune_in);
    if (seconds > best * (best < kShortCall ? kShortCallNoise : 1)) break;
    if (seconds < best) {
      chosen = std::move(pipeline_);
      best = seconds;
    }
    if (best > kLongestTunedCall) break;
  }
  pipeline_ = std::move(chosen);
  return *pipeline_;
}

double Trial::usual_seconds(const Conditions& conditions) {
  std::vector<double> seconds{time_call(conditions).seconds};
  const std::size_t calls = seconds.front() < kShortCall ? kShortTuningCalls : kTuningCalls;
  while (seconds.size() < calls) seconds.push_back(time_call(conditions).seconds);
  return median(seconds);
}

Overlap Trial::measure_overlap() {
  workspace_->platform().host_queue().evict_caches();
  wait_until_quiet();
  std::vector<double> seconds;
  while (seconds.size() < kBareSamples) {
    const Stopwatch clock;
    pipeline_->submit_copies_alone();
    context_.queue().finish();
    seconds.push_back(clock.seconds());
  }
  return {pipeline_->slices(), median(seconds)};
}

Repetition Trial::repetition(std::string_view transfer) {
  if (guest_ != nullptr) throw Skipped("a Python contender cannot be called back to back");
  Repetition steps{.call = [this, transfer, host = answer(transfer)] { perform(transfer, host, false); }};
  // Restoring a GPU's data across the link would take many times as long as the call.
  const bool on_gpu = !on_host_ && transfer == kResident;
  Queue& queue = on_gpu ? context_.queue() : workspace_->platform().host_queue();
  const BufferSet targets = on_gpu ? resident_ : answer(transfer);
  std::vector<std::pair<View, View>> copies;
  std::vector<Allocation> spares;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role != Role::inout) continue;
    View source = workspace_->original()[i];
    if (on_gpu) {
      source.handle =
          spares.emplace_back(workspace_->platform().device(device_).allocate(source.bytes())).get();
      queue.upload(source, workspace_->original()[i].pointer());
    }
    source.shape = targets[i].shape;
    copies.emplace_back(targets[i], source);
  }
  queue.finish();
  if (copies.empty()) return steps;
  steps.restore = [&queue, copies, spares] {
    for (const auto& [to, from] : copies) queue.copy(to, from);
    queue.finish();
  };
  return steps;
}

BufferSet Trial::answer(std::string_view transfer) {
  return narrowed(uses_pinned_memory(transfer) ? workspace_->pinned(device_) : workspace_->ordinary(),
                  specs_);
}

void Trial::reset(Queue& queue, const BufferSet& set) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == Role::inout) queue.upload(set[i], workspace_->original()[i].pointer());
    if (specs_[i].role == Role::output) queue.fill(set[i], kPoison);
  }
  queue.finish();
}

void Trial::call() {
  Queue& queue = context_.queue();
  reset(queue, resident_);
  if (guest_ != nullptr) guest_->prepare(resident_);
  queue.execute([&] { instance_->run(resident_, context_); });
  queue.finish();
  if (guest_ != nullptr) collect();
}

void Trial::collect() {
  Queue& queue = context_.queue();
  const BufferSet returned = guest_->answer();
  guest_->store();
  queue.finish();
  // A library's allocator hands this memory out again, and a right answer left in it would pass for the next.
  for (std::size_t i = 0; i < returned.size(); ++i) {
    if (returned[i].pointer() != resident_[i].pointer()) queue.fill(returned[i], kPoison);
  }
  queue.finish();
  guest_->release(context_);
}

bool Trial::prepare(const Conditions& conditions, const BufferSet& host) {
  Queue& queue = context_.queue();
  Queue& host_queue = workspace_->platform().host_queue();
  const bool uses_host = on_host_ || conditions.transfer != kResident;

  bool quiet = wait_until_quiet();
  // The previous turn was another contender's, so a warm start has to bring this one's own data in again.
  if (!conditions.cold) call();
  if (uses_host) reset(host_queue, host);
  if (!on_host_) reset(queue, resident_);
  if (conditions.cold) {
    if (uses_host) host_queue.evict_caches();
    // `wake` warms the driver's part of a launch. A library's or a guest's is far longer, and needs a call.
    if (rehearses_) {
      call();
      reset(queue, resident_);
    }
  }
  // These modes copy on other queues than the kernel's, which must not find its inputs if it starts early.
  const bool staged = conditions.transfer == kStaged;
  if (staged || conditions.transfer == kOverlapped) {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (is_uploaded(specs_[i].role)) queue.fill(resident_[i], kPoison);
    }
  }
  if (conditions.cold && !on_host_) queue.evict_caches();
  if (guest_ != nullptr) guest_->prepare(resident_);

  // The threads that did the work above may stay awake only if the contender is about to use all of them.
  const bool own_threads = instance_->has_own_threads();
  if (quiet && (own_threads || &queue != &host_queue)) quiet = wait_until_quiet();
  if (conditions.transfer != kResident) prime(conditions.transfer);
  if (own_threads || guest_ != nullptr) instance_->wake();
  if (!own_threads) queue.wake();
  queue.finish();
  if (staged) host_queue.wake();
  return quiet;
}

void Trial::prime(std::string_view transfer) {
  Platform& platform = workspace_->platform();
  const Primer& primer = platform.primer(device_);
  if (transfer == kOverlapped) return pipeline_->prime(primer.scratch(transfer));
  primer.prime(context_.queue(), transfer);
  if (transfer == kStaged) primer.prime(platform.stager(device_));
}

void Trial::perform(std::string_view transfer, const BufferSet& host, bool marks) {
  Queue& queue = context_.queue();
  if (transfer == kOverlapped) {
    pipeline_->submit();
    return queue.finish();
  }
  const bool copies = transfer != kResident;
  Stager* const stager = transfer == kStaged ? &workspace_->platform().stager(device_) : nullptr;
  // Only waiting can order a guest's own queues with the copies and marks on this one.
  const bool fenced = marks && guest_ != nullptr;
  const auto mark = [&](bool wanted) {
    if (wanted) queue.mark();
  };
  mark(marks && copies);
  if (copies) upload_inputs(queue, specs_, resident_, host, stager);
  mark(marks);
  if (fenced) queue.finish();
  queue.execute([&] { instance_->run(resident_, context_); });
  const BufferSet returned = fenced ? guest_->answer() : BufferSet();
  if (fenced) queue.finish();
  mark(marks);
  if (copies) download_outputs(queue, specs_, fenced ? returned : resident_, host, stager);
  mark(marks && copies);
  queue.finish();
}

Sample Trial::sample(const Conditions& conditions) {
  if (conditions.transfer == kOverlapped) overlap(conditions);
  return time_call(conditions);
}

Sample Trial::time_call(const Conditions& conditions) {
  Queue& queue = context_.queue();
  const bool overlapped = conditions.transfer == kOverlapped;
  const BufferSet host = answer(conditions.transfer);
  const bool copies = conditions.transfer != kResident;
  const bool marks = !on_host_ && !overlapped && (copies || conditions.phases);
  queue.take_intervals();  // Forgets the marks of a contender that threw part-way.
  Sample sample{.disturbed = !prepare(conditions, host)};

  {
    const TimedRegion region(queue, *contender_);
    const Stopwatch clock;
    perform(conditions.transfer, host, marks);
    sample.seconds = clock.seconds();
  }
  if (guest_ != nullptr) collect();
  rehearses_ |= !on_host_ && sample.seconds < kLongestRehearsal;

  if (marks) {
    const std::vector<double> t = queue.take_intervals();
    sample.phases = copies ? Phases{t.at(0), t.at(1), t.at(2)} : Phases{.kernel = t.at(0)};
  }
  return sample;
}

std::vector<KernelInfo> Trial::kernels() {
  if (guest_ != nullptr) return {};
  return context_.queue().inspect([&] { instance_->run(resident_, context_); });
}

Check Trial::verify(std::string_view transfer) {
  const BufferSet host = answer(transfer);
  if (!on_host_ && transfer == kResident) {
    reset(workspace_->platform().host_queue(), host);
    download_outputs(context_.queue(), specs_, resident_, host);
    context_.queue().finish();
  }
  if (const auto name = workspace_->repair_inputs(device_)) {
    return broken_rule(fmt::format("it changed '{}', which is read-only", *name));
  }
  if (const auto name = overfull_output(specs_, host)) {
    return broken_rule(fmt::format("the count of '{}' is past its capacity", *name));
  }
  return workspace_->verify(*part_, host, arithmetic_);
}

std::string describe(const Check& check) {
  if (std::isnan(check.error)) return check.detail.empty() ? "the output is NaN or unwritten" : check.detail;
  return fmt::format("{}{}error {:.3g} is past the tolerance {:.3g}", check.detail,
                     check.detail.empty() ? "" : ": ", check.error, check.tolerance);
}

}  // namespace fairspeed

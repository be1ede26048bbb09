#include "common/transfer/stages.hpp"

#include "common/call/caller.hpp"
#include "common/core/stopwatch.hpp"
#include "common/transfer/copies.hpp"

namespace fairspeed {
namespace {

// Keeps the link busy even if a contender waits for its own kernels before it returns.
constexpr std::size_t kUploadsAhead = 2;

}  // namespace

Stages::Stages(Device& gpu, const Contender& contender, const Case& whole, Index count, Views resident,
               Views host)
    : partition_(whole),
      resident_(resident.begin(), resident.end()),
      host_(host.begin(), host.end()),
      uploads_(gpu.make_queue(1)),
      kernels_(gpu.make_queue(1)),
      downloads_(gpu.make_queue(1)),
      context_(gpu, *kernels_, 1) {
  for (const Part& part : partition_.cut(count)) {
    Step step{.resident = partition_.views(resident, part),
              .host = partition_.views(host, part),
              .uploaded = gpu.make_event(),
              .computed = gpu.make_event()};
    step.instance = &instance_for(contender, whole, part);
    steps_.push_back(std::move(step));
  }
}

Instance& Stages::instance_for(const Contender& contender, const Case& whole, const Part& part) {
  SetUp& set_up = set_ups_[part.items];
  if (set_up.instance) return *set_up.instance;
  set_up.problem = whole.split(part.items);
  const Stopwatch clock;
  set_up.instance =
      set_up_instance(contender, *set_up.problem, partition_.views(resident_, {0, part.items}), context_);
  setup_seconds_ += clock.seconds();
  return *set_up.instance;
}

void Stages::upload(const Step& step) {
  const std::vector<BufferSpec>& specs = partition_.specs();
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (is_uploaded(specs[i].role) && (!partition_.shared(i) || &step == steps_.data())) {
      uploads_->upload(step.resident[i], step.host[i].pointer());
    }
  }
  step.uploaded->record(*uploads_);
}

void Stages::prime(const Copy& scratch) {
  const Step& step = steps_.front();
  uploads_->upload(scratch.device, scratch.host);
  step.uploaded->record(*uploads_);
  step.uploaded->hold(*kernels_);
  kernels_->wake();
  step.computed->record(*kernels_);
  step.computed->hold(*downloads_);
  downloads_->download(scratch.host, scratch.device);
  downloads_->finish();
}

void Stages::submit() {
  std::size_t sent = 0;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    while (sent < steps_.size() && sent <= i + kUploadsAhead) upload(steps_[sent++]);
    const Step& step = steps_[i];
    step.uploaded->hold(*kernels_);
    kernels_->execute([&] { step.instance->run(step.resident, context_); });
    step.computed->record(*kernels_);
    step.computed->hold(*downloads_);
    download_outputs(*downloads_, partition_.specs(), step.resident, step.host);
  }
}

void Stages::submit_copies_alone() {
  upload_inputs(*uploads_, partition_.specs(), resident_, host_);
  download_outputs(*downloads_, partition_.specs(), resident_, host_);
}

}  // namespace fairspeed

#include "common/data/workspace.hpp"

#include <algorithm>

#include "common/core/stopwatch.hpp"
#include "common/data/digest.hpp"
#include "common/data/loans.hpp"

namespace fairspeed {
namespace {

// A copy of a set leaves this many times its size free on a GPU, for the contenders' own memory.
constexpr std::size_t kGpuHeadroom = 8;

/// With the bytes that these buffers send across the link. A counted output is taken as full.
Work with_copies(Work work, const std::vector<BufferSpec>& specs) {
  const auto total = [&](Role one, Role other) {
    double bytes = 0;
    for (const BufferSpec& spec : specs) {
      if (spec.role == one || spec.role == other) bytes += static_cast<double>(spec.bytes());
    }
    return bytes;
  };
  work.upload_bytes = total(Role::input, Role::inout);
  work.download_bytes = total(Role::output, Role::inout);
  work.constant_bytes = total(Role::constant, Role::constant);
  return work;
}

}  // namespace

Workspace::Workspace(Platform& platform, std::shared_ptr<const Case> problem, std::uint64_t seed)
    : platform_(platform),
      problem_(std::move(problem)),
      specs_(problem_->buffers()),
      inputs_(platform, *problem_, seed),
      answers_(platform, specs_),
      ordinary_(inputs_.first().views) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role != Role::constant)
      ordinary_[i] = keep(specs_[i], platform.host().allocate(specs_[i].bytes()));
  }
}

View Workspace::keep(const BufferSpec& spec, Allocation allocation) {
  lend(allocation);
  allocations_.push_back(std::move(allocation));
  return {allocations_.back().get(), 0, spec.dtype, spec.shape};
}

BufferSet Workspace::allocate_on(Device& device, bool (*wanted)(Role)) {
  std::vector<Allocation> memory;
  for (const BufferSpec& spec : specs_)
    memory.push_back(device.allocate(wanted(spec.role) ? spec.bytes() : 0));
  BufferSet set;
  for (std::size_t i = 0; i < specs_.size(); ++i) set.push_back(keep(specs_[i], std::move(memory[i])));
  return set;
}

Queue& Workspace::queue_of(const std::string& device) {
  return device == kHostDevice ? platform_.host_queue() : platform_.queue(device, 1);
}

Work Workspace::work() const {
  Work work;
  platform_.host_queue().execute([&] { work = problem_->work(inputs_.first().views); });
  return with_copies(work, specs_);
}

double Workspace::upload(const std::string& device, const BufferSet& buffers, const InputSet& inputs,
                         Role role) {
  Queue& queue = queue_of(device);
  queue.finish();
  if (std::ranges::count(specs_, role, &BufferSpec::role) == 0) return 0;
  const Stopwatch clock;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == role) queue.upload(buffers[i], inputs.views[i].pointer());
  }
  queue.finish();
  return clock.seconds();
}

const BufferSet& Workspace::resident(const std::string& device) {
  if (device == kHostDevice) return ordinary_;
  if (!gpus_.contains(device)) {
    Gpu gpu{allocate_on(platform_.device(device), [](Role) { return true; })};
    // Inputs go first, so that the driver's one-time work on its first copy is not counted for the constants.
    upload(device, gpu.resident, inputs_.first(), Role::input);
    gpu.constant_upload_seconds = upload(device, gpu.resident, inputs_.first(), Role::constant);
    gpus_[device] = std::move(gpu);
  }
  return gpus_[device].resident;
}

const BufferSet& Workspace::pinned(const std::string& device) {
  if (!pinned_.contains(device)) {
    BufferSet set = ordinary_;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (specs_[i].role == Role::constant) continue;
      set[i] = keep(specs_[i], platform_.device(device).allocate_pinned(specs_[i].bytes()));
    }
    pinned_[device] = std::move(set);
  }
  return pinned_[device];
}

double Workspace::constant_upload_seconds(const std::string& device) {
  resident(device);
  return device == kHostDevice ? 0 : gpus_[device].constant_upload_seconds;
}

const BufferSet* Workspace::copy_on(const std::string& device, const InputSet& inputs) {
  if (device == kHostDevice) return nullptr;
  const auto [entry, is_new] = gpus_.at(device).copies.try_emplace(&inputs, -1, BufferSet());
  auto& [id, copy] = entry->second;
  std::size_t bytes = 0;
  for (const BufferSpec& spec : specs_) bytes += is_uploaded(spec.role) ? spec.bytes() : 0;
  if (Device& gpu = platform_.device(device); is_new && kGpuHeadroom * bytes < gpu.free_bytes()) {
    copy = allocate_on(gpu, is_uploaded);
  }
  if (copy.empty()) return nullptr;
  if (std::exchange(id, inputs.id) != inputs.id) {
    for (const Role role : {Role::input, Role::inout}) upload(device, copy, inputs, role);
  }
  return &copy;
}

void Workspace::restore(const std::string& device, const BufferSet& buffers, const InputSet& inputs,
                        Restore which) {
  Queue& queue = queue_of(device);
  const BufferSet* const nearby = copy_on(device, inputs);
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const Role role = specs_[i].role;
    if (role == Role::output) queue.fill(buffers[i], kPoison);
    if (!is_uploaded(role) || (role == Role::input && which == Restore::written)) continue;
    if (nearby != nullptr) {
      queue.copy(buffers[i], {(*nearby)[i].handle, 0, buffers[i].dtype, buffers[i].shape});
    } else {
      queue.upload(buffers[i], inputs.views[i].pointer());
    }
  }
  queue.finish();
}

std::uint64_t Workspace::digest_on(const std::string& device, const View& view) {
  std::uint64_t found = 0;
  platform_.host_queue().execute(
      [&] { found = device == kHostDevice ? digest(view) : digest(view, queue_of(device)); });
  return found;
}

std::optional<std::string> Workspace::changed_input(const std::string& device, const BufferSet& buffers,
                                                    const InputSet& inputs) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (is_written(specs_[i].role)) continue;
    // A slice of an input has a digest of its own.
    View given = inputs.views[i];
    View held = buffers[i];
    if (specs_[i].role == Role::constant) held.shape = given.shape;
    const bool whole = std::exchange(given.shape, held.shape) == held.shape;
    const std::uint64_t expected = whole ? inputs.digests[i] : digest_on(std::string(kHostDevice), given);
    if (digest_on(device, held) != expected) return specs_[i].name;
  }
  return std::nullopt;
}

void Workspace::repair_constants(const std::string& device) {
  if (device != kHostDevice) {
    if (gpus_.contains(device)) upload(device, resident(device), inputs_.first(), Role::constant);
  } else if (changed_input(device, inputs_.first().views, inputs_.first())) {
    inputs_.regenerate();
  }
}

}  // namespace fairspeed

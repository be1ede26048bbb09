#include "common/data/workspace.hpp"

#include <algorithm>
#include <stdexcept>

#include "common/core/stopwatch.hpp"
#include "common/data/digest.hpp"
#include "common/data/loans.hpp"

namespace fairspeed {
namespace {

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
    : platform_(&platform), problem_(std::move(problem)), specs_(problem_->buffers()), random_(seed) {
  for (const BufferSpec& spec : specs_) {
    const auto allocate = [&] { return keep(spec, platform.host().allocate(spec.bytes())); };
    original_.push_back(is_read(spec.role) ? allocate() : View{.dtype = spec.dtype, .shape = spec.shape});
    ordinary_.push_back(is_written(spec.role) ? allocate() : original_.back());
  }
  generate();
}

View Workspace::keep(const BufferSpec& spec, Allocation allocation) {
  lend(allocation);
  allocations_.push_back(std::move(allocation));
  return {allocations_.back().get(), 0, spec.dtype, spec.shape};
}

void Workspace::generate() {
  platform_->host_queue().execute([&] {
    problem_->generate(original_, random_);
    digests_.clear();
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      digests_.push_back(is_written(specs_[i].role) ? 0 : digest(original_[i]));
    }
  });
}

Work Workspace::work() const {
  Work work;
  platform_->host_queue().execute([&] { work = problem_->work(original_); });
  return with_copies(work, specs_);
}

double Workspace::load(const std::string& device, const BufferSet& set, Role role) {
  Queue& queue = platform_->queue(device, 1);
  queue.finish();
  if (std::ranges::count(specs_, role, &BufferSpec::role) == 0) return 0;
  const Stopwatch clock;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == role) queue.upload(set[i], original_[i].pointer());
  }
  queue.finish();
  return clock.seconds();
}

const BufferSet& Workspace::resident(const std::string& device) {
  if (device == kHostDevice) return ordinary_;
  if (!on_gpu_.contains(device)) {
    // Nothing is kept unless all of it fits.
    std::vector<Allocation> memory;
    for (const BufferSpec& spec : specs_) memory.push_back(platform_->device(device).allocate(spec.bytes()));
    BufferSet set;
    for (std::size_t i = 0; i < specs_.size(); ++i) set.push_back(keep(specs_[i], std::move(memory[i])));
    // Inputs go first, so that the driver's one-time work on its first copy is not counted for the constants.
    load(device, set, Role::input);
    constant_upload_seconds_[device] = load(device, set, Role::constant);
    on_gpu_[device] = std::move(set);
  }
  return on_gpu_[device];
}

const BufferSet& Workspace::pinned(const std::string& device) {
  if (!pinned_.contains(device)) {
    BufferSet set = ordinary_;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (specs_[i].role == Role::constant) continue;
      set[i] = keep(specs_[i], platform_->device(device).allocate_pinned(specs_[i].bytes()));
      if (specs_[i].role == Role::input) platform_->host_queue().upload(set[i], original_[i].pointer());
    }
    platform_->host_queue().finish();
    pinned_[device] = std::move(set);
  }
  return pinned_[device];
}

void Workspace::reset(Queue& queue, const BufferSet& set) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == Role::inout) queue.upload(set[i], original_[i].pointer());
    if (specs_[i].role == Role::output) queue.fill(set[i], kPoison);
  }
  queue.finish();
}

double Workspace::constant_upload_seconds(const std::string& device) {
  resident(device);
  return constant_upload_seconds_[device];
}

std::optional<std::string> Workspace::repair_inputs(const std::string& device) {
  const bool on_host = device == kHostDevice;
  if (!on_host && !on_gpu_.contains(device)) return std::nullopt;
  const BufferSet& set = resident(device);
  std::optional<std::string> changed;
  platform_->host_queue().execute([&] {
    for (std::size_t i = 0; i < specs_.size() && !changed; ++i) {
      if (is_written(specs_[i].role)) continue;
      const std::uint64_t now = on_host ? digest(set[i]) : digest(set[i], platform_->queue(device, 1));
      if (now != digests_[i]) changed = specs_[i].name;
    }
  });
  if (changed && on_host) {
    generate();
  } else if (changed) {
    load(device, set, Role::input);
    load(device, set, Role::constant);
  }
  return changed;
}

Check Workspace::verify(const Case& part, const BufferSet& after, const std::string& arithmetic) {
  Check check;
  platform_->host_queue().execute([&] {
    // An answer that is right in one arithmetic may be wrong in another.
    std::pair<Index, std::uint64_t> answer{part.slice_items(), std::hash<std::string>()(arithmetic)};
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (is_written(specs_[i].role)) answer.second = Random::mix(answer.second + digest(after[i]));
    }
    if (!verified_.contains(answer)) {
      const BufferSet before = narrowed(original_, part.buffers());
      verified_[answer] =
          arithmetic.empty() ? part.verify(before, after) : part.verify_in(arithmetic, before, after);
    }
    check = verified_[answer];
  });
  return check;
}

BufferSet narrowed(BufferSet set, const std::vector<BufferSpec>& part) {
  for (std::size_t i = 0; i < set.size(); ++i) {
    const auto whole = set[i].shape.extents();
    const auto slice = part.at(i).shape.extents();
    const bool leading = slice.size() == whole.size() && !slice.empty() && slice[0] <= whole[0] &&
                         std::ranges::equal(slice.subspan(1), whole.subspan(1));
    if (!leading && part[i].shape != set[i].shape) {
      throw std::logic_error("a slice may shorten only the first axis of '" + part[i].name + "'");
    }
    set[i].shape = part[i].shape;
  }
  return set;
}

}  // namespace fairspeed

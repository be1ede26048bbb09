#include "common/data/input_sets.hpp"

#include "common/core/error.hpp"
#include "common/data/digest.hpp"
#include "common/data/loans.hpp"

namespace fairspeed {
namespace {

// Past the streams that a workload is likely to use for its buffers.
constexpr std::uint64_t kFirstStream = std::uint64_t{1} << 40;
// A second set leaves this many times its size free, for pinned copies and the contenders' own memory.
constexpr std::size_t kHeadroom = 5;

}  // namespace

InputSets::InputSets(Platform& platform, const Case& problem, std::uint64_t seed)
    : platform_(platform), problem_(problem), specs_(problem.buffers()), random_(seed), sets_(1) {
  for (const BufferSpec& spec : specs_) {
    sets_[0].views.push_back(is_read(spec.role) ? allocate(spec)
                                                : View{.dtype = spec.dtype, .shape = spec.shape});
  }
  regenerate();
  first_digests_ = first().digests;
}

View InputSets::allocate(const BufferSpec& spec) {
  lend(allocations_.emplace_back(platform_.host().allocate(spec.bytes())));
  return {allocations_.back().get(), 0, spec.dtype, spec.shape};
}

void InputSets::take_digests(InputSet& set) {
  set.digests.resize(specs_.size());
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (is_read(specs_[i].role)) set.digests[i] = digest(set.views[i]);
  }
}

void InputSets::regenerate() {
  InputSet& set = sets_.front();
  set.id = 0;
  set.generated = true;
  platform_.host_queue().execute([&] {
    problem_.generate(set.views, random_);
    take_digests(set);
  });
}

void InputSets::add_second() {
  std::size_t bytes = 0;
  for (const BufferSpec& spec : specs_) bytes += is_uploaded(spec.role) ? spec.bytes() : 0;
  if (kHeadroom * bytes > platform_.host().free_bytes()) return;
  InputSet second = first();
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (is_uploaded(specs_[i].role)) second.views[i] = allocate(specs_[i]);
  }
  refill(sets_.emplace_back(std::move(second)), Disturbance::each);
}

const InputSet& InputSets::for_turn(std::size_t turn) const {
  return turn % 2 == 1 && sets_.back().generated ? sets_.back() : first();
}

const InputSet* InputSets::fresh(Disturbance how) {
  refill(sets_.back(), how);
  return sets_.back().digests == first_digests_ ? nullptr : &sets_.back();
}

// `generate` also writes constants, which the contenders have built on. So those go to memory of their own.
bool InputSets::draw_inputs(const InputSet& set, const Random& random) {
  if (problem_.vary(set.views, random)) return true;
  BufferSet views = set.views;
  std::vector<Allocation> other_constants;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role != Role::constant) continue;
    lend(other_constants.emplace_back(platform_.host().allocate(specs_[i].bytes())));
    views[i].handle = other_constants.back().get();
  }
  problem_.generate(views, random);
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == Role::constant && digest(views[i]) != first_digests_[i]) return false;
  }
  return true;
}

void InputSets::refill(InputSet& set, Disturbance how) {
  set.id = ++drawn_;
  const Random random = random_.stream(kFirstStream + drawn_);
  Queue& queue = platform_.host_queue();
  queue.execute([&] {
    try {
      if (!fixed_) {
        set.generated = draw_inputs(set, random);
        take_digests(set);
        fixed_ = set.digests == first_digests_;
      }
    } catch (const OutOfMemory&) {
      fixed_ = true;
    }
    if (!fixed_) return;
    set.generated = false;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (!is_uploaded(specs_[i].role)) continue;
      queue.copy(set.views[i], first().views[i]);
      disturb(set.views[i], random, how);
    }
    take_digests(set);
  });
}

}  // namespace fairspeed

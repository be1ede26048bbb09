#include "common/data/answers.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "common/data/digest.hpp"

namespace fairspeed {
namespace {

constexpr std::size_t kGlancedPlaces = 32;

bool holds_only(const View& view, std::uint8_t byte) {
  const std::span bytes(static_cast<const std::uint8_t*>(view.pointer()), view.bytes());
  return std::ranges::all_of(bytes, [&](std::uint8_t one) { return one == byte; });
}

}  // namespace

std::uint64_t Answers::digest_of(const BufferSet& after) const {
  std::uint64_t all = 0;
  platform_.host_queue().execute([&] {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (is_written(specs_[i].role)) all = Random::mix(all + digest(after[i]));
    }
  });
  return all;
}

Check Answers::verify(const Case& part, const InputSet& inputs, const BufferSet& after, std::uint64_t digest,
                      const std::string& arithmetic) {
  const std::tuple answer{inputs.id, part.slice_items(), arithmetic, digest};
  if (const auto known = verified_.find(answer); known != verified_.end()) return known->second;
  Check check;
  platform_.host_queue().execute([&] {
    const BufferSet before = narrowed(inputs.views, part.buffers());
    check = arithmetic.empty() ? part.verify(before, after) : part.verify_in(arithmetic, before, after);
  });
  // Otherwise the verdict would be kept for an answer that the verifier did not see.
  if (digest_of(after) != digest) return unfinished_answer();
  return verified_[answer] = check;
}

bool Answers::is_all_zeros(const BufferSet& after) const {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (is_written(specs_[i].role) && !holds_only(after[i], 0)) return false;
  }
  return true;
}

bool Answers::is_unwritten(const BufferSet& after, const InputSet& inputs) const {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (specs_[i].role == Role::output && !holds_only(after[i], kPoison)) return false;
    if (specs_[i].role == Role::inout &&
        std::memcmp(after[i].pointer(), inputs.views[i].pointer(), after[i].bytes()) != 0) {
      return false;
    }
  }
  return true;
}

// From the end, which is what most code writes last.
Glance::Glance(const std::vector<BufferSpec>& specs, const BufferSet& answer) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::size_t width = std::min(answer[i].bytes(), sizeof(std::uint64_t));
    if (!is_written(specs[i].role) || width == 0) continue;
    for (std::size_t place = kGlancedPlaces; place-- > 0;) {
      const std::size_t offset = (answer[i].bytes() - width) * place / (kGlancedPlaces - 1);
      std::memcpy(&words_.emplace_back(), static_cast<const std::byte*>(answer[i].pointer()) + offset, width);
    }
  }
}

Check unfinished_answer() {
  return {NAN, 0, "its output was still being written after the clock had stopped"};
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

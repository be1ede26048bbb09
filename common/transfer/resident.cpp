#include "common/transfer/resident.hpp"

#include <algorithm>

#include "common/core/error.hpp"
#include "common/transfer/copies.hpp"

namespace fairspeed {
namespace {

// Every answer is fetched to be checked, and from this size pinned memory soon repays its cost.
constexpr std::size_t kLeastPinnedAnswer = std::size_t{16} << 20;

}  // namespace

Resident::Resident(const Route& route, BufferSet host) : route_(route), host_(std::move(host)) {
  const auto is_large = [](const BufferSpec& spec) {
    return is_written(spec.role) && spec.bytes() >= kLeastPinnedAnswer;
  };
  if (std::ranges::none_of(route.specs, is_large)) return;
  try {
    host_ = narrowed(route.workspace.pinned(route.device), route.specs);
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): ordinary memory is only slower.
  }
}

void Resident::perform(bool phases) {
  if (phases) {
    route_.queue.mark();
    route_.caller.call_in_order();
    route_.queue.mark();
  } else {
    route_.caller.call();
  }
  route_.queue.finish();
}

std::optional<Phases> Resident::take_phases() {
  const std::vector<double> seconds = route_.queue.take_intervals();
  return seconds.empty() ? std::nullopt : std::optional(Phases{.kernel = seconds.front()});
}

void Resident::fetch() {
  // Only part of a counted output is downloaded.
  for (std::size_t i = 0; i < host_.size(); ++i) {
    if (!route_.specs[i].counted_by.empty()) route_.platform().host_queue().fill(host_[i], kPoison);
  }
  download_outputs(route_.queue, route_.specs, route_.resident, host_);
  route_.queue.finish();
}

}  // namespace fairspeed

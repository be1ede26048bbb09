#include "common/transfer/resident.hpp"

#include "common/transfer/copies.hpp"

namespace fairspeed {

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
  route_.workspace.reset(route_.platform().host_queue(), host_);
  download_outputs(route_.queue, route_.specs, route_.resident, host_);
  route_.queue.finish();
}

}  // namespace fairspeed

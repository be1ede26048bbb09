#include "common/transfer/copied.hpp"

#include "common/transfer/copies.hpp"
#include "common/transfer/primer.hpp"

namespace fairspeed {
namespace {

const Primer& primer_of(const Route& route) { return route.platform().kept<Primer>(route.device); }

}  // namespace

void Copied::perform(bool /*phases*/) {
  Queue& queue = route_.queue;
  queue.mark();
  upload();
  queue.mark();
  const BufferSet answer = route_.caller.call_in_order();
  queue.mark();
  download(answer);
  queue.mark();
  queue.finish();
}

std::optional<Phases> Copied::take_phases() {
  const std::vector<double> seconds = route_.queue.take_intervals();
  return Phases{seconds.at(0), seconds.at(1), seconds.at(2)};
}

void Copied::upload() { upload_inputs(route_.queue, route_.specs, route_.resident, host_); }

void Copied::download(const BufferSet& answer) {
  download_outputs(route_.queue, route_.specs, answer, host_);
}

void Pinned::prime() { primer_of(route_).prime(route_.queue, HostMemory::pinned); }

void Pageable::prime() { primer_of(route_).prime(route_.queue, HostMemory::ordinary); }

Staged::Staged(const Route& route, BufferSet host)
    : Copied(route, std::move(host)), stager_(route.platform().kept<Stager>(route.device)) {}

void Staged::prepare() { poison_inputs(route_.queue, route_.specs, route_.resident); }

void Staged::prime() {
  primer_of(route_).prime(route_.queue, HostMemory::ordinary);
  primer_of(route_).prime(stager_);
  route_.platform().host_queue().wake();
}

void Staged::upload() { upload_inputs(route_.queue, route_.specs, route_.resident, host_, &stager_); }

void Staged::download(const BufferSet& answer) {
  download_outputs(route_.queue, route_.specs, answer, host_, &stager_);
}

}  // namespace fairspeed

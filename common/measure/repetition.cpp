#include "common/measure/repetition.hpp"

#include <utility>

namespace fairspeed {

Repetition repeat_calls(const Route& route, Mode& mode, const InputSet& inputs) {
  route.caller.prepare();
  const auto call = [&] {
    mode.perform(false);
    mode.take_phases();
  };
  Repetition steps{.call = call, .end = [&] { route.caller.collect(); }};

  // Restoring a GPU's data across the link would take many times as long as the call.
  const bool on_gpu = !mode.uses_host();
  Queue& queue = on_gpu ? route.queue : route.platform().host_queue();
  const BufferSet& targets = on_gpu ? route.resident : mode.host();
  std::vector<std::pair<View, View>> copies;
  std::vector<Allocation> spares;
  for (std::size_t i = 0; i < route.specs.size(); ++i) {
    if (route.specs[i].role != Role::inout) continue;
    View source = inputs.views[i];
    if (on_gpu) {
      Device& gpu = route.platform().device(route.device);
      source.handle = spares.emplace_back(gpu.allocate(source.bytes())).get();
      queue.upload(source, inputs.views[i].pointer());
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

}  // namespace fairspeed

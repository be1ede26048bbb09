#include "gpu/runtime/cuda_roofs.hpp"

#include <algorithm>

#include "gpu/runtime/cuda_kernels.hpp"
#include "gpu/runtime/cuda_memory.hpp"
#include "gpu/runtime/roof_trials.hpp"

namespace fairspeed::cuda {
namespace {

constexpr Index kMostBytes = Index{1} << 30;

// `memory` is two arrays of `bytes` each.
void offer_bandwidths(RoofTrials& trials, cudaStream_t stream, Depth depth, void* memory, Index bytes) {
  void* const second = static_cast<std::byte*>(memory) + bytes;
  trials.offer(kBandwidth, [&] {
    launch_read(stream, depth, memory, 2 * bytes);
    return 2.0 * bytes;
  });
  trials.offer(kBandwidth, [&] {
    launch_copy(stream, depth, memory, second, bytes);
    return 2.0 * bytes;
  });
  trials.offer(kBandwidth, [&] {
    launch_saxpy(stream, depth, memory, second, bytes);
    return 3.0 * bytes;
  });
}

}  // namespace

Roofs measure_roofs(StreamQueue& queue) {
  const Index wanted = std::clamp(static_cast<Index>(free_card_bytes() / 2), kCachedTableBytes, kMostBytes);
  const Index bytes = round_up(wanted / 2, kStreamMultiple);
  const Allocation allocation = allocate_on_card(2 * bytes);
  void* const memory = allocation.get();
  auto* const floats = static_cast<float*>(memory);
  cudaStream_t stream = queue.stream();
  queue.execute([&] { launch_pattern(stream, memory, 2 * bytes); });

  RoofTrials trials(queue);
  unsigned seed = 0;
  return trials.run([&] {
    trials.offer("f32", [&] { return launch_burn(stream, floats); });
    trials.offer("f64", [&] { return launch_burn(stream, static_cast<double*>(memory)); });
    for (const DType narrow : {DType::bf16, DType::f16, DType::i8}) {
      trials.offer(std::string(to_string(narrow)).c_str(),
                   [&] { return launch_burn(stream, narrow, memory); });
    }
    trials.offer(kTranscendental, [&] { return launch_burn(stream, Special::exponential, floats); });
    trials.offer(kRoot, [&] { return launch_burn(stream, Special::inverse_root, floats); });
    for (const Depth depth : {Depth::one, Depth::four})
      offer_bandwidths(trials, stream, depth, memory, bytes);
    trials.offer(kRandom, [&] { return launch_scattered_reads(stream, memory, 2 * bytes, ++seed); });
    trials.offer(kRandomCached,
                 [&] { return launch_scattered_reads(stream, memory, kCachedTableBytes, ++seed); });
  });
}

}  // namespace fairspeed::cuda

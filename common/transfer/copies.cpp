#include "common/transfer/copies.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "common/core/array.hpp"
#include "common/data/workspace.hpp"
#include "common/transfer/staging.hpp"

namespace fairspeed {
namespace {

std::uint64_t rows_produced(const BufferSpec& list, const std::vector<BufferSpec>& specs, Views host) {
  const auto counter = std::ranges::find(specs, list.counted_by, &BufferSpec::name);
  if (counter == specs.end() || counter->shape.elements() != 1 || !is_written(counter->role)) {
    throw std::logic_error("'" + list.name + "' must be counted by an output of one element");
  }
  const Array<const void> count(host[counter - specs.begin()]);
  return counter->dtype == DType::u32 ? count.as<std::uint32_t>()[0] : count.as<std::uint64_t>()[0];
}

}  // namespace

void poison_inputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (is_uploaded(specs[i].role)) queue.fill(device[i], kPoison);
  }
}

void upload_inputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device, Views host,
                   Stager* stager) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!is_uploaded(specs[i].role)) continue;
    void* const from = host[i].pointer();
    stager != nullptr ? stager->upload({device[i], from}) : queue.upload(device[i], from);
  }
}

void download_outputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device, Views host,
                      Stager* stager) {
  const auto download = [&](void* to, const View& from) {
    stager != nullptr ? stager->download({from, to}) : queue.download(to, from);
  };
  if (stager != nullptr) queue.finish();
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (is_written(specs[i].role) && specs[i].counted_by.empty()) download(host[i].pointer(), device[i]);
  }
  bool counts_arrived = false;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].counted_by.empty() || specs[i].bytes() == 0) continue;
    if (!std::exchange(counts_arrived, true)) queue.finish();
    const Index capacity = specs[i].shape[0];
    const auto rows =
        static_cast<Index>(std::min<std::uint64_t>(rows_produced(specs[i], specs, host), capacity));
    View used = device[i];
    used.shape = {rows, specs[i].shape.elements() / capacity};
    download(host[i].pointer(), used);
  }
}

std::optional<std::string> overfull_output(const std::vector<BufferSpec>& specs, Views host) {
  for (const BufferSpec& spec : specs) {
    if (!spec.counted_by.empty() && std::cmp_greater(rows_produced(spec, specs, host), spec.shape[0])) {
      return spec.name;
    }
  }
  return std::nullopt;
}

}  // namespace fairspeed

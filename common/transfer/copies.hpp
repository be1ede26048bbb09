// The copies around a GPU contender, written once for every workload.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/device.hpp"
#include "common/core/workload.hpp"

namespace fairspeed {

class Stager;

/// For a mode that copies on other queues than the kernel's, which must not find its inputs if it starts
/// early.
void poison_inputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device);

/// Queues the upload of every input and inout buffer. With a stager, they are done on return.
void upload_inputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device, Views host,
                   Stager* stager = nullptr);

/// Queues the download of every output and inout buffer; of a counted output, only the rows produced. With
/// a stager, it first waits for the device, and they are done on return.
void download_outputs(Queue& queue, const std::vector<BufferSpec>& specs, Views device, Views host,
                      Stager* stager = nullptr);

/// The name of a counted output whose count, in `host`, is past its capacity.
std::optional<std::string> overfull_output(const std::vector<BufferSpec>& specs, Views host);

}  // namespace fairspeed

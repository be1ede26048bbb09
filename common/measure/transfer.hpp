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

/// Fills memory that is about to be written: NaN as a float, and the largest value as an unsigned integer.
inline constexpr std::uint8_t kPoison = 0xff;

/// The transfer modes that this version can measure.
const std::vector<std::string>& transfer_modes();

/// True for the modes whose host buffers are pinned.
bool uses_pinned_memory(std::string_view transfer);

constexpr bool is_uploaded(Role role) { return role == Role::input || role == Role::inout; }

/// What set-up may see: the views, with no memory behind any but the constants.
std::vector<View> constants_alone(const std::vector<BufferSpec>& specs, std::vector<View> views);

/// `work`, with the bytes that these buffers send across the link. A counted output is taken as full.
Work with_copies(Work work, const std::vector<BufferSpec>& specs);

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

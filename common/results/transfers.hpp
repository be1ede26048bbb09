// The rates of the link to a GPU, as a results file holds them.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/numbers.hpp"
#include "common/core/record.hpp"

namespace fairspeed {

/// `both` is an upload and a download at the same time, of `bytes` each.
enum class Direction { upload, download, both };
inline constexpr std::array kDirections{Direction::upload, Direction::download, Direction::both};

std::string_view to_string(Direction direction);

/// The method that is the reference: the GPU's own copy call, with none of our code around it.
inline constexpr std::string_view kBare = "bare";

struct TransferPoint {
  FAIRSPEED_RECORD(TransferPoint);
  FAIRSPEED_FIELD(std::string, method, kRequired);
  FAIRSPEED_FIELD(Direction, direction, kRequired) = Direction::upload;
  FAIRSPEED_FIELD(Index, bytes, kRequired) = 0;
  /// 0 for the method's usual way, and otherwise a point of the sweep over chunks.
  FAIRSPEED_FIELD(Index, chunk_bytes, kRequired) = 0;
  /// In each direction. For `staged`, also the threads.
  FAIRSPEED_FIELD(int, streams, kRequired) = 1;
  FAIRSPEED_FIELD(std::vector<double>, seconds, kRequired | kPositive);
  FAIRSPEED_FIELD(double, median_seconds, kRequired | kPositive) = 0;
};

/// What it cost to get memory of this kind.
struct Pinning {
  FAIRSPEED_RECORD(Pinning);
  FAIRSPEED_FIELD(std::string, method, kRequired);
  FAIRSPEED_FIELD(Index, bytes, kRequired) = 0;
  FAIRSPEED_FIELD(double, seconds, kRequired) = 0;
};

/// seconds = latency_seconds + bytes / bandwidth
struct TransferFit {
  FAIRSPEED_RECORD(TransferFit);
  FAIRSPEED_FIELD(std::string, method, kRequired);
  FAIRSPEED_FIELD(Direction, direction, kRequired) = Direction::upload;
  FAIRSPEED_FIELD(double, latency_seconds, kRequired | kNotNegative) = 0;
  FAIRSPEED_FIELD(double, bandwidth, kRequired | kPositive) = 0;
};

/// What `fairspeed transfer` measures.
struct Transfers {
  FAIRSPEED_RECORD(Transfers);
  FAIRSPEED_FIELD(std::string, device, kRequired);
  FAIRSPEED_FIELD(std::vector<TransferPoint>, points, kRequired);
  FAIRSPEED_FIELD(std::vector<Pinning>, pinning, kRequired);
  FAIRSPEED_FIELD(std::vector<TransferFit>, fits, kRequired);
  FAIRSPEED_FIELD(ByName<std::string>, skipped, kOptional);  ///< The reason, by method.
};

}  // namespace fairspeed

// Hashes that tell whether data is unchanged. They guard against accidents, not against forgery.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "common/core/device.hpp"

namespace fairspeed {

/// Of a view of host memory. Runs in the current arena.
std::uint64_t digest(const View& view);

/// The same value for a view on a GPU, which is fetched piece by piece.
std::uint64_t digest(const View& view, Queue& gpu);

/// "xxh64:" and the hexadecimal digits that `xxhsum` prints. Throws InputError.
std::string file_hash(const std::filesystem::path& path);

}  // namespace fairspeed

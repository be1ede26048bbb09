#include "common/data/digest.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "common/core/error.hpp"
#include "common/core/parallel.hpp"

namespace fairspeed {
namespace {

constexpr Index kBlock = Index{1} << 18;
constexpr Index kFetch = 32 * kBlock;

/// Each block is seeded with its position, so that the sum does not depend on how the work was divided.
std::uint64_t sum_blocks(const void* data, Index bytes, Index position) {
  std::atomic<std::uint64_t> sum = 0;
  parallel_for(bytes, kBlock, [&](Index begin, Index end) {
    sum += XXH64(static_cast<const char*>(data) + begin, end - begin, position + begin);
  });
  return sum;
}

}  // namespace

std::uint64_t digest(const View& view) {
  return sum_blocks(view.pointer(), static_cast<Index>(view.bytes()), 0);
}

std::uint64_t digest(const View& view, Queue& gpu) {
  const auto bytes = static_cast<Index>(view.bytes());
  std::vector<char> piece(std::min(bytes, kFetch));
  std::uint64_t sum = 0;
  for (Index position = 0; position < bytes; position += kFetch) {
    const Index size = std::min(kFetch, bytes - position);
    gpu.download(piece.data(), {view.handle, view.offset + position, DType::u8, {size}});
    gpu.finish();
    sum += sum_blocks(piece.data(), size, position);
  }
  return sum;
}

std::string file_hash(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  XXH64_state_t state;
  XXH64_reset(&state, 0);
  std::vector<char> block(kBlock);
  while (file) {
    file.read(block.data(), kBlock);
    XXH64_update(&state, block.data(), file.gcount());
  }
  if (!file.eof()) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return fmt::format("xxh64:{:016x}", XXH64_digest(&state));
}

}  // namespace fairspeed

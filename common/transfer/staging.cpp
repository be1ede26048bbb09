#include "common/transfer/staging.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>

#include "common/core/parallel.hpp"

namespace fairspeed {
namespace {

// The link is idle until the first pieces are ready, so a short copy is cut finer than a chunk.
constexpr Index kPiecesPerThread = 4;

}  // namespace

/// Hands out a copy's pieces, in order, to whichever thread asks.
class Stager::Pieces {
 public:
  Pieces(const Copy& whole, Index piece_bytes) : whole_(whole), piece_bytes_(piece_bytes) {}

  std::optional<Copy> next() {
    const Index offset = offset_.fetch_add(piece_bytes_);
    if (offset >= static_cast<Index>(whole_.device.bytes())) return std::nullopt;
    return part_of(whole_, offset, piece_bytes_);
  }

 private:
  Copy whole_;
  Index piece_bytes_;
  std::atomic<Index> offset_ = 0;
};

Stager::Stager(Device& gpu, Queue& host, int threads, Index chunk_bytes)
    : gpu_(&gpu), host_(&host), chunk_bytes_(chunk_bytes), lanes_(threads) {
  for (Lane& lane : lanes_) {
    for (Chunk& chunk : lane.chunks) {
      chunk.copied = gpu.make_event();
      chunk.memory = gpu.allocate_pinned(chunk_bytes);
    }
    lane.queue = gpu.make_queue(1);
  }
}

void Stager::upload(const Copy& copy) { share(copy, upload_on); }

void Stager::download(const Copy& copy) { share(copy, download_on); }

void Stager::upload_on(Lane& lane, Pieces& pieces) {
  for (std::size_t turn = 0; const std::optional<Copy> piece = pieces.next(); ++turn) {
    const Chunk& chunk = lane.chunks[turn % 2];
    chunk.copied->wait();
    std::memcpy(chunk.memory.get(), piece->host, piece->device.bytes());
    lane.queue->upload(piece->device, chunk.memory.get());
    chunk.copied->record(*lane.queue);
  }
  for (const Chunk& chunk : lane.chunks) chunk.copied->wait();
}

void Stager::download_on(Lane& lane, Pieces& pieces) {
  const auto fetch = [&](const Chunk& chunk) {
    const std::optional<Copy> piece = pieces.next();
    if (piece) {
      lane.queue->download(chunk.memory.get(), piece->device);
      chunk.copied->record(*lane.queue);
    }
    return piece;
  };
  std::optional<Copy> piece = fetch(lane.chunks[0]);
  for (std::size_t turn = 0; piece; ++turn) {
    const std::optional<Copy> following = fetch(lane.chunks[(turn + 1) % 2]);
    const Chunk& chunk = lane.chunks[turn % 2];
    chunk.copied->wait();
    std::memcpy(piece->host, chunk.memory.get(), piece->device.bytes());
    piece = following;
  }
}

void Stager::share(const Copy& copy, void (*work)(Lane&, Pieces&)) {
  const auto bytes = static_cast<Index>(copy.device.bytes());
  if (bytes == 0) return;
  const Index piece_bytes =
      std::min(round_up(ceil_div(bytes, kPiecesPerThread * threads()), kLeastPieceBytes), chunk_bytes_);
  Pieces pieces(copy, piece_bytes);
  host_->execute([&] {
    parallel_for(std::min<Index>(threads(), ceil_div(bytes, piece_bytes)), [&](Index lane) {
      gpu_->attach_thread();
      work(lanes_[lane], pieces);
    });
  });
}

Copy part_of(const Copy& copy, Index offset, Index bytes) {
  const Index left = static_cast<Index>(copy.device.bytes()) - offset;
  return {{copy.device.handle, copy.device.offset + offset, DType::u8, {std::min(bytes, left)}},
          static_cast<std::byte*>(copy.host) + offset};
}

}  // namespace fairspeed

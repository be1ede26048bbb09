// Copies of ordinary memory at nearly the rate of pinned memory. The driver moves pageable memory through a
// pinned buffer on one thread, which cannot fill the link; here several threads do the same.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "common/data/platform.hpp"

namespace fairspeed {

class Stager {
 public:
  /// A server's core may copy no more than 4 GB/s out of memory.
  static constexpr int kUsualThreads = 16;
  /// A thread's two chunks fit in its L2 cache.
  static constexpr Index kUsualChunkBytes = Index{1} << 20;
  /// Under this, a piece costs more to start than to move.
  static constexpr Index kLeastPieceBytes = Index{256} << 10;

  /// Its threads are those of `host`. Pins two chunks for each. Throws Skipped or OutOfMemory.
  Stager(Device& gpu, Queue& host, int threads, Index chunk_bytes = kUsualChunkBytes);
  /// The one that the `staged` mode copies through.
  Stager(Platform& platform, const std::string& device)
      : Stager(platform.device(device), platform.host_queue(), usual_threads(platform)) {}

  static int usual_threads(const Platform& platform) { return std::min(kUsualThreads, platform.cores()); }

  int threads() const { return static_cast<int>(lanes_.size()); }

  /// Both are done when they return. Neither waits for work on other queues.
  void upload(const Copy& copy);
  void download(const Copy& copy);

 private:
  struct Chunk {
    Allocation memory;
    std::unique_ptr<Event> copied;  ///< The device's last copy to or from it.
  };
  /// What one thread uses: it fills or empties one chunk while the device copies the other.
  struct Lane {
    std::unique_ptr<Queue> queue;
    std::array<Chunk, 2> chunks;
  };
  class Pieces;

  static void upload_on(Lane& lane, Pieces& pieces);
  static void download_on(Lane& lane, Pieces& pieces);
  void share(const Copy& copy, void (*work)(Lane&, Pieces&));

  Device* gpu_;
  Queue* host_;
  Index chunk_bytes_;
  std::vector<Lane> lanes_;
};

/// Up to `bytes` of a copy, from `offset` on.
Copy part_of(const Copy& copy, Index offset, Index bytes);

}  // namespace fairspeed

#include "common/link/copy_timer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "common/call/quiet.hpp"
#include "common/core/parallel.hpp"
#include "common/core/random.hpp"
#include "common/core/stopwatch.hpp"
#include "common/core/text.hpp"
#include "common/data/workspace.hpp"
#include "common/stats/statistics.hpp"
#include "common/transfer/primer.hpp"

namespace fairspeed {
namespace {

constexpr Index kGrain = Index{1} << 20;
constexpr Index kPageBytes = 4096;
constexpr Index kWarmUpBytes = Index{32} << 20;
// More than most caches hold, and quick to check.
constexpr Index kColdBytes = Index{256} << 20;
constexpr Index kLeastCpuBoundBytes = Index{256} << 10;
constexpr double kEnoughSeconds = 0.1;

int samples_for(Index bytes) { return bytes >= Index{64} << 20 ? 3 : bytes >= Index{1} << 20 ? 5 : 7; }

View view_of(const Allocation& memory, Index bytes, Index offset = 0) {
  return {memory.get(), static_cast<std::size_t>(offset), DType::u8, {bytes}};
}

/// No byte is the poison, and a piece that lands in the wrong place does not match.
void write_pattern(std::byte* to, Index count) {
  parallel_for(count, kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += sizeof(std::uint64_t)) {
      const std::uint64_t word = Random::mix(i + 1) & 0x7f7f'7f7f'7f7f'7f7f;
      std::memcpy(to + i, &word, std::min<std::size_t>(sizeof word, end - i));
    }
  });
}

}  // namespace

CopyTimer::CopyTimer(Platform& platform, const std::string& device, Index capacity)
    : platform_(platform),
      device_(device),
      host_(platform.host_queue()),
      gpu_(platform.queue(device, 1)),
      capacity_(capacity),
      device_source_(platform.device(device).allocate(capacity)),
      device_landing_(platform.device(device).allocate(capacity)),
      ordinary_{platform.host().allocate(capacity), platform.host().allocate(capacity)},
      pinned_{platform.device(device).allocate_pinned(capacity),
              platform.device(device).allocate_pinned(capacity)} {
  host_.execute([&] { write_pattern(static_cast<std::byte*>(ordinary_.source.get()), capacity); });
  fill_source(pinned_);
  gpu_.upload(view_of(device_source_, capacity), pinned_.source.get());
  gpu_.finish();
}

void CopyTimer::fill_source(const HostEnds& ends) {
  host_.upload(view_of(ends.source, capacity_), ordinary_.source.get());
}

TransferPoint CopyTimer::measure(const CopyMethod& method, Direction direction, Index bytes) {
  const HostEnds& ends = *method.ends;
  const bool up = direction != Direction::download;
  const bool down = direction != Direction::upload;
  const auto time = [&](Index offset, Index up_bytes, Index down_bytes) {
    const Copy upload{view_of(device_landing_, up_bytes, offset), view_of(ends.source, 0, offset).pointer()};
    const Copy download{view_of(device_source_, down_bytes, offset),
                        view_of(ends.landing, 0, offset).pointer()};
    const Stopwatch clock;
    method.start(upload, download);
    gpu_.finish();
    return clock.seconds();
  };
  const Index short_bytes = std::min(bytes, kWarmUpBytes);
  time(0, up ? short_bytes : 0, down ? short_bytes : 0);

  // Each sample has memory of its own, so that it finds the CPU's caches cold, as a sample of `run` does.
  // Sizes that would not start on a page share one place.
  const int samples = samples_for(bytes);
  const Index room = bytes % kPageBytes == 0 ? std::min(capacity_, kColdBytes) / bytes : 1;
  const Index places = std::clamp<Index>(room, 1, samples);
  const Index used = places * bytes;
  if (up) gpu_.fill(view_of(device_landing_, used), kPoison);
  if (down) host_.fill(view_of(ends.landing, used), kPoison);

  TransferPoint point{method.name, direction, bytes, method.chunk_bytes, method.streams};
  // The CPU's own copies also depend on what came just before them, so each has the lead-up that it has in
  // `run`: cold caches, and before a download an upload.
  const bool as_in_run = method.by_cpu && direction != Direction::both && bytes >= kLeastCpuBoundBytes;
  const Stopwatch spent;
  for (Index i = 0; i < samples; ++i) {
    if (i >= places && spent.seconds() > kEnoughSeconds) break;
    if (i == 0 || as_in_run) prepare(method, bytes);
    if (as_in_run && down) time(0, short_bytes, 0);
    point.seconds.push_back(time(i % places * bytes, up ? bytes : 0, down ? bytes : 0));
  }
  point.median_seconds = median(point.seconds);

  // Checking one direction may overwrite what the other brought, so the order matters.
  bool intact = !down || ends.slow_to_read || arrived_on_host(ends, used);
  intact = intact && (!up || arrived_on_device(used));
  intact = intact && (!down || !ends.slow_to_read || arrived_on_host(ends, used));
  if (!intact) {
    throw std::runtime_error(fmt::format("the bytes arrived changed: {}, {}, {}", method.name,
                                         to_string(direction), bytes_text(bytes)));
  }
  return point;
}

void CopyTimer::prepare(const CopyMethod& method, Index bytes) {
  if (bytes >= kPageBytes) host_.evict_caches();
  gpu_.finish();
  // Threads that still spin would take their cores' share from a copy that the CPU makes.
  wait_until_quiet();
  platform_.kept<Primer>(device_).prime(gpu_, method.by_cpu ? HostMemory::ordinary : HostMemory::pinned);
  if (method.wake) method.wake();
}

bool CopyTimer::holds_pattern(const Allocation& host, Index bytes) {
  std::atomic<bool> same = true;
  host_.execute([&] {
    parallel_for(bytes, kGrain, [&](Index begin, Index end) {
      const auto at = [&](const Allocation& memory) { return view_of(memory, 0, begin).pointer(); };
      if (std::memcmp(at(host), at(ordinary_.source), end - begin) != 0) same = false;
    });
  });
  return same;
}

bool CopyTimer::arrived_on_device(Index bytes) {
  host_.fill(view_of(pinned_.landing, bytes), kPoison);
  gpu_.download(pinned_.landing.get(), view_of(device_landing_, bytes));
  gpu_.finish();
  return holds_pattern(pinned_.landing, bytes);
}

bool CopyTimer::arrived_on_host(const HostEnds& ends, Index bytes) {
  if (!ends.slow_to_read) return holds_pattern(ends.landing, bytes);
  gpu_.fill(view_of(device_landing_, bytes), kPoison);
  gpu_.upload(view_of(device_landing_, bytes), ends.landing.get());
  return arrived_on_device(bytes);
}

}  // namespace fairspeed

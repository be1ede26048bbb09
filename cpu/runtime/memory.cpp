#include "cpu/runtime/memory.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <new>
#include <numeric>

#include "common/core/error.hpp"
#include "common/core/parallel.hpp"
#include "common/core/text.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/limits.hpp"

namespace fairspeed::cpu {
namespace {

constexpr Index kHugePage = Index{2} << 20;
constexpr Index kCopyPiece = Index{256} << 10;
constexpr Index kWordsPerLine = kLineBytes / sizeof(std::uint64_t);
constexpr std::align_val_t kAlignment{256};

// AddressSanitizer guards the ends of heap blocks only.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kHeapOnly = true;
#else
constexpr bool kHeapOnly = false;
#endif

Allocation from_heap(std::size_t bytes) {
  void* block = ::operator new(bytes, kAlignment, std::nothrow);
  if (block == nullptr) return nullptr;
  return {block, [](void* owned) { ::operator delete(owned, kAlignment); }};
}

// A core tells a load from earlier stores by the low 20 bits of their physical addresses. Between two arrays
// that both start on a huge page, a plain loop would stall at every element, and take five times as long as
// it does in ordinary memory. So each block starts at another page.
Index next_stagger() {
  constexpr Index kPages = 256;
  constexpr Index kStep = 37;
  static std::atomic<Index> blocks = 0;
  return blocks++ * kStep % kPages * kPageBytes;
}

// Maps one huge page more than is needed, so that an aligned range fits. The spare part is never touched.
Allocation from_huge_pages(std::size_t bytes) {
  const Index stagger = next_stagger();
  const auto used = static_cast<std::size_t>(round_up(stagger + static_cast<Index>(bytes), kHugePage));
  const std::size_t mapped = used + kHugePage;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  void* start = mapping;
  std::size_t space = mapped;
  std::align(kHugePage, used, start, space);
  madvise(start, used, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start) + stagger, [mapping, mapped](void*) { munmap(mapping, mapped); }};
}

void for_pieces(Team& team, std::size_t bytes, Index piece, FunctionRef<void(Index, Index)> body) {
  team.execute([&] { parallel_for(static_cast<Index>(bytes), piece, body); });
}

}  // namespace

std::size_t free_host_bytes() { return static_cast<std::size_t>(host_memory("/").free); }

Allocation allocate_host(Team& team, std::size_t bytes) {
  const bool small = bytes < kHugePage / 2;
  Allocation allocation;
  if (small || bytes <= free_host_bytes()) {
    allocation = small || kHeapOnly ? from_heap(bytes) : from_huge_pages(bytes);
  }
  if (!allocation) {
    throw OutOfMemory("not enough host memory: " + bytes_text(bytes) + " needed, " +
                      bytes_text(free_host_bytes()) + " free");
  }
  auto* const memory = static_cast<volatile char*>(allocation.get());
  for_pieces(team, bytes, kHugePage, [&](Index begin, Index end) {
    for (Index at = begin; at < end; at += kPageBytes) memory[at] = 0;
  });
  return allocation;
}

void copy_bytes(Team& team, void* to, const void* from, std::size_t bytes) {
  if (to == from) return;
  for_pieces(team, bytes, kCopyPiece, [&](Index begin, Index end) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, end - begin);
  });
}

void fill_bytes(Team& team, void* to, std::uint8_t byte, std::size_t bytes) {
  for_pieces(team, bytes, kCopyPiece,
             [&](Index begin, Index end) { std::memset(static_cast<char*>(to) + begin, byte, end - begin); });
}

CacheEvictor::CacheEvictor(Team& team, Index cache_bytes)
    : team_(team),
      words_per_thread_(round_up(ceil_div(2 * cache_bytes, team.threads()), kPageBytes) /
                        sizeof(std::uint64_t)) {}

// Equal shares, because each thread has private caches to clear.
void CacheEvictor::evict() {
  const auto share = [&](int thread) {
    return static_cast<std::uint64_t*>(buffer_.get()) + thread * words_per_thread_;
  };
  if (!buffer_) {
    buffer_ = allocate_host(team_, team_.threads() * words_per_thread_ * sizeof(std::uint64_t));
    // No two pages are alike, or a hypervisor could back them all with one.
    team_.on_each_thread(
        [&](int thread) { std::iota(share(thread), share(thread + 1), thread * words_per_thread_); });
  }
  team_.on_each_thread([&](int thread) {
    const volatile std::uint64_t* const end = share(thread + 1);
    for (const volatile std::uint64_t* line = share(thread); line < end; line += kWordsPerLine) {
      [[maybe_unused]] const std::uint64_t word = *line;
    }
  });
}

}  // namespace fairspeed::cpu

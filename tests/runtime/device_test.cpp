// What every device promises, and then what is particular to each.
#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <future>
#include <set>
#include <thread>

#include "common/core/machine.hpp"
#include "common/core/parallel.hpp"
#include "common/core/stopwatch.hpp"
#include "cpu/runtime/affinity.hpp"
#include "tests/runtime/open_device.hpp"

namespace fairspeed {
namespace {

using test::open_fresh;
using testing::Each;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;

View byte_view(const Allocation& memory, std::size_t offset, Index bytes) {
  return {.handle = memory.get(), .offset = offset, .dtype = DType::u8, .shape = {bytes}};
}

Bytes varied_bytes(Index count) {
  Bytes bytes(count);
  for (Index i = 0; i < count; ++i) bytes[i] = static_cast<std::uint8_t>(i % 251);
  return bytes;
}

class AnyDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    FAIRSPEED_SKIP_WITHOUT(GetParam());
    device = open_fresh(GetParam(), {.wanted = {"opencl"}});
    queue = device->make_queue(1);
  }

  Bytes read(const View& view) {
    Bytes bytes(view.bytes());
    queue->download(bytes.data(), view);
    queue->finish();
    return bytes;
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Queue> queue;
};

INSTANTIATE_TEST_SUITE_P(Runtime, AnyDevice, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& test) { return test.param; });

TEST_P(AnyDevice, CopiesSurviveARoundTripAndAnEviction) {
  for (const Index size : {0, 1, 4097, (3 << 20) + 5}) {
    const Bytes sent = varied_bytes(size);
    const Allocation memory = device->allocate(size);
    const bool is_address = GetParam() != "opencl";
    EXPECT_TRUE(!is_address || reinterpret_cast<std::uintptr_t>(memory.get()) % 256 == 0);
    queue->upload(byte_view(memory, 0, size), sent.data());
    queue->evict_caches();
    queue->wake();
    EXPECT_TRUE(read(byte_view(memory, 0, size)) == sent) << size;
  }
}

TEST_P(AnyDevice, FillTouchesOnlyItsView) {
  constexpr Index kSize = 1 << 20;
  Bytes expected = varied_bytes(kSize);
  const Allocation pinned = device->allocate_pinned(kSize);
  std::memcpy(pinned.get(), expected.data(), kSize);
  const Allocation memory = device->allocate(kSize);
  queue->upload(byte_view(memory, 0, kSize), pinned.get());
  queue->fill(byte_view(memory, 3, kSize - 10), 0xff);
  queue->fill(byte_view(memory, 1, 0), 0xff);
  std::memset(expected.data() + 3, 0xff, kSize - 10);
  EXPECT_TRUE(read(byte_view(memory, 0, kSize)) == expected);
}

TEST_P(AnyDevice, MarksGiveIntervalsOnce) {
  for (const std::size_t marks : {20, 3}) {
    for (std::size_t i = 0; i < marks; ++i) {
      queue->mark();
      queue->wake();
    }
    queue->finish();
    EXPECT_THAT(queue->take_intervals(), testing::AllOf(testing::SizeIs(marks - 1), Each(testing::Ge(0.0))));
    EXPECT_THAT(queue->take_intervals(), testing::IsEmpty());
  }
}

TEST_P(AnyDevice, RefusesAnAbsurdAllocationAndCarriesOn) {
  constexpr std::size_t kAbsurd = std::size_t{1} << 50;
  EXPECT_THAT([&] { device->allocate(kAbsurd); },
              testing::ThrowsMessage<OutOfMemory>(testing::AllOf(HasSubstr("needed"), HasSubstr("free"))));
  EXPECT_THROW(device->allocate_pinned(kAbsurd), OutOfMemory);
  EXPECT_TRUE(device->healthy());
  EXPECT_GT(device->free_bytes(), 0u);
  EXPECT_NO_THROW(queue->wake());
}

#ifndef __SANITIZE_ADDRESS__
TEST(HostDevice, StartsLargeBlocksAtDifferentPlacesInAMegabyte) {
  std::vector<Allocation> blocks;
  std::set<std::uintptr_t> places;
  for (int i = 0; i < 20; ++i) {
    blocks.push_back(test::platform().host().allocate(1 << 20));
    places.insert(reinterpret_cast<std::uintptr_t>(blocks.back().get()) % (1 << 20));
  }
  EXPECT_EQ(places.size(), blocks.size());
}
#endif

TEST_P(AnyDevice, PassesOnTheWorksException) {
  EXPECT_THROW(queue->execute([] { throw Skipped("no"); }), Skipped);
  EXPECT_TRUE(device->healthy());
}

// A loop that the compiler had dropped would give a rate beyond any hardware.
TEST_P(AnyDevice, RoofsArePlausible) {
  if (test::small_tests_only()) GTEST_SKIP() << "too large";
  const Roofs roofs = device->measure_roofs();
  for (const char* name :
       {"f32", "f64", kBandwidth, kTranscendental, kRoot, kRandom, kRandomCached, kLaunch, kBarrier}) {
    EXPECT_GT(roofs.at(name), 0) << name;
    EXPECT_LT(roofs.at(name), GetParam() == kHostDevice ? 1e14 : 1e15) << name;
  }
  if (GetParam() == "opencl") return;
  for (const char* name : {"bf16", "f16", "i8"}) {
    EXPECT_GT(roofs.at(name), 0) << name;
    EXPECT_LT(roofs.at(name), GetParam() == kHostDevice ? 4e15 : 4e16) << name;
  }
}

// Holds each thread of the queue until all have come, and returns the CPUs that each may use.
std::vector<cpu::CpuSet> masks_of_threads(Queue& queue, int threads) {
  std::vector<cpu::CpuSet> masks(threads);
  std::atomic<int> arrived = 0;
  const Stopwatch waited;
  queue.execute([&] {
    EXPECT_EQ(thread_count(), threads);
    parallel_for(threads, [&](Index) {
      ++arrived;
      while (arrived < threads && waited.seconds() < 20) std::this_thread::yield();
      masks.at(thread_slot()) = cpu::affinity();
    });
  });
  return masks;
}

TEST(HostDevice, QueuesHaveTheThreadsAskedFor) {
  const auto device = open_fresh("cpu");
  const auto narrow = device->make_queue(1);
  for (const int threads : {1, 2, 3, cpu::affinity().size() + 3}) {
    EXPECT_THAT(masks_of_threads(*device->make_queue(threads), threads), Each(cpu::affinity()));
  }
  EXPECT_THROW(device->make_queue(0), InputError);
  EXPECT_THROW(device->make_queue(1 << 20), InputError);
}

TEST(HostDevice, ConfinesOldAndNewThreadsWhileOpen) {
  open_fresh("cpu")->make_queue(2)->wake();
  const cpu::CpuSet before = cpu::affinity();
  const cpu::CpuSet last = cpu::CpuSet::parse(std::to_string(before.members().back())).value();
  std::promise<void> opened;
  auto older_thread = std::async(std::launch::async, [&] {
    opened.get_future().wait();
    return cpu::affinity();
  });
  auto device = open_fresh("cpu", {.cpus = last.text()});
  opened.set_value();
  EXPECT_EQ(older_thread.get(), last);
  const int more_than_ever = before.size() + 8;
  EXPECT_THAT(masks_of_threads(*device->make_queue(more_than_ever), more_than_ever), Each(last));
  device.reset();
  EXPECT_EQ(cpu::affinity(), before);
}

TEST(HostDevice, FollowsTheAffinityMask) {
  const int first = cpu::affinity().members().front();
  const cpu::Confinement mask(cpu::CpuSet::parse(std::to_string(first)).value());
  Machine machine;
  open_fresh("cpu", {.cpus = "all"})->describe(machine);
  EXPECT_EQ(machine.cpu.cpus, std::to_string(first));
  EXPECT_EQ(machine.cpu.cores_usable, 1);
  EXPECT_NE(machine.cpu.simd, "");
}

TEST(CudaDevice, DescribesTheCard) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  Machine machine;
  open_fresh("cuda")->describe(machine);
  ASSERT_EQ(machine.gpus.size(), 1u);
  EXPECT_THAT(machine.gpus[0].architecture, testing::StartsWith("sm_"));
  EXPECT_THAT(machine.gpus[0].driver, HasSubstr("CUDA"));
  EXPECT_GT(machine.gpus[0].multiprocessors, 0);
  EXPECT_GT(machine.gpus[0].memory_bytes, machine.gpus[0].cache_bytes);
}

TEST(CudaDevice, ListsTheKernelsOfACall) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  const auto device = open_fresh("cuda");
  const auto queue = device->make_queue(1);
  const auto kernels = queue->inspect([&] {
    queue->wake();
    queue->evict_caches();
    queue->wake();
  });
  using testing::Field;
  ASSERT_THAT(kernels,
              testing::UnorderedElementsAre(
                  testing::AllOf(Field(&KernelInfo::name, "nothing"), Field(&KernelInfo::launches, 2)),
                  testing::AllOf(Field(&KernelInfo::name, "read"), Field(&KernelInfo::occupancy, 1))));
  EXPECT_THAT(kernels, Each(Field(&KernelInfo::registers, testing::Gt(0))));
  EXPECT_THAT(queue->inspect([&] { queue->finish(); }), testing::IsEmpty());
  EXPECT_TRUE(device->healthy());
}

TEST(CudaDevice, RefusesACardThatDoesNotExist) {
  FAIRSPEED_SKIP_WITHOUT("cuda");
  EXPECT_THROW(open_fresh("cuda", {.gpu = 1000}), InputError);
}

}  // namespace
}  // namespace fairspeed

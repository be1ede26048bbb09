#include <gmock/gmock.h>

#include <cstdlib>

#include "common/core/error.hpp"
#include "common/core/machine.hpp"
#include "gpu/runtime/cuda_handicaps.hpp"
#include "tests/support/contenders.hpp"

namespace fairspeed {
namespace {

TEST(CudaHandicaps, AreCodeOfAnEarlierGeneration) {
  for (const int card : {80, 86, 89, 120}) {
    EXPECT_THAT(cuda::handicaps_of(card, 75),
                testing::ElementsAre(testing::Field(&Warning::code, "old-gpu-code")));
  }
  EXPECT_THAT(cuda::handicaps_of(86, 80), testing::IsEmpty());
  EXPECT_THAT(cuda::handicaps_of(75, 75), testing::IsEmpty());
}

class CudaTrace : public testing::Test {
 protected:
  void SetUp() override {
    FAIRSPEED_SKIP_WITHOUT("cuda");
    if (test::small_tests_only()) GTEST_SKIP() << "the sanitizer has the tracer's place";
  }
  static Device& card() { return test::platform().device("cuda"); }
  static Queue& queue() { return test::platform().queue("cuda", 1); }
};

TEST_F(CudaTrace, CountsCopiesAndNoKernelOfItsOwn) {
  const Allocation memory = card().allocate(8192);
  const auto part = [&](std::size_t offset, Index bytes) {
    return View{memory.get(), offset, DType::u8, {bytes}};
  };
  std::vector<char> host(4096);
  const Trace trace = queue().trace([&] {
    queue().upload(part(0, 1000), host.data());
    queue().download(host.data(), part(0, 200));
    queue().copy(part(4096, 30), part(0, 30));
    queue().fill(part(0, 4), 0);
  });
  EXPECT_EQ(trace.kernels, 0);
  EXPECT_EQ(trace.upload_bytes, 1000);
  EXPECT_EQ(trace.download_bytes, 200);
  EXPECT_EQ(trace.device_bytes, 34);
}

TEST_F(CudaTrace, CountsKernelsOnAnyQueueTimeAfterTime) {
  const auto other = card().make_queue(1);
  // The last fills several of the tracer's buffers.
  for (const int launches : {1, 3, 20'000}) {
    const Trace trace = queue().trace([&] {
      for (int i = 0; i < launches; ++i) other->wake();
    });
    EXPECT_EQ(trace.kernels, launches);
    EXPECT_GT(trace.kernel_seconds, 0);
  }
}

TEST_F(CudaTrace, RecoversFromWorkThatThrows) {
  const auto fails = [] {
    queue().wake();
    throw std::logic_error("planted");
  };
  EXPECT_THROW(queue().trace(fails), std::logic_error);
  EXPECT_EQ(queue().trace([] {}).kernels, 0);
}

TEST_F(CudaTrace, RunsNothingBesideAProfiler) {
  queue().wake();
  setenv("CUDA_INJECTION64_PATH", "profiler.so", 1);
  EXPECT_THROW(queue().trace([] { ADD_FAILURE() << "it ran"; }), Skipped);
  unsetenv("CUDA_INJECTION64_PATH");
}

}  // namespace
}  // namespace fairspeed

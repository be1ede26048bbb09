// CUPTI's activity records show what the card did, on every stream and for every library in the process.
// CUPTI is attached for one call and then detached, since it slows each launch for as long as it is there.
#include "gpu/runtime/cuda_trace.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/core/environment.hpp"
#include "common/core/error.hpp"
#include "common/core/shared_library.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/cuda_kernels.hpp"

#ifndef FAIRSPEED_WITH_CUPTI
fairspeed::Trace fairspeed::cuda::trace_of(cudaStream_t /*stream*/, FunctionRef<void()> /*work*/) {
  throw Skipped("this build was made without cupti.h");
}
#else
#include "gpu/runtime/cupti_records.hpp"

namespace fairspeed::cuda {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;

/// A process has room for one such tool. These variables are how each gets into it.
void refuse_beside_profiler() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    for (const char* start : {"CUDA_INJECTION64_PATH=", "NSYS_PROFILING_SESSION_ID=", "NV_NSIGHT_INJECTION_",
                              "NV_COMPUTE_PROFILER_", "NV_SANITIZER_INJECTION_"}) {
      if (!setting.starts_with(start) || setting.ends_with('=')) continue;
      throw Skipped("a profiler is attached (" + std::string(setting.substr(0, setting.find('='))) + ")");
    }
  }
}

/// First a copy that the process has already, such as PyTorch's, since two cannot both attach.
std::vector<std::string> cupti_paths() {
  std::vector<std::string> paths;
  for (const std::filesystem::path loaded : loaded_libraries()) {
    if (loaded.filename().string().starts_with("libcupti")) paths.push_back(loaded);
  }
  const std::string name = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
  paths.push_back(name);
  const char* const home = std::getenv("CUDA_HOME");
  for (const std::filesystem::path toolkit :
       {home != nullptr ? home : "/usr/local/cuda", FAIRSPEED_CUDA_TOOLKIT}) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
      paths.push_back(toolkit / folder / name);
  }
  return paths;
}

const SharedLibrary& cupti() {
  static const SharedLibrary library("FAIRSPEED_CUPTI", cupti_paths(), "it comes with the CUDA toolkit");
  return library;
}

#define FAIRSPEED_CUPTI(function) cupti().get<decltype(function)>(#function)

void require(CUptiResult status, const char* what) {
  if (status == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  FAIRSPEED_CUPTI(cuptiGetResultString)(status, &text);
  throw Skipped(std::string("CUPTI cannot ") + what + ": " + text);
}

/// CUPTI hands buffers back on threads of its own, to functions that take no state.
struct Collected {
  std::mutex mutex;
  Trace trace;
  bool lost = false;
} collected;

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(kBufferBytes, 1));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t filled) {
  const std::scoped_lock lock(collected.mutex);
  auto* const next = FAIRSPEED_CUPTI(cuptiActivityGetNextRecord);
  CUpti_Activity* record = nullptr;
  CUptiResult status = CUPTI_ERROR_MAX_LIMIT_REACHED;
  while (filled > 0 && (status = next(buffer, filled, &record)) == CUPTI_SUCCESS)
    add_record(collected.trace, *record);
  collected.lost |= status != CUPTI_ERROR_MAX_LIMIT_REACHED;
  std::free(buffer);
}

void CUPTIAPI ignore_call(void* /*state*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                          const void* /*data*/) {}

class Attachment {
 public:
  /// Subscribing is refused while another client, such as PyTorch's profiler, holds CUPTI.
  Attachment() {
    FAIRSPEED_CUPTI(cuptiActivityGetNextRecord);  // A callback could not throw for want of it.
    require(FAIRSPEED_CUPTI(cuptiSubscribe)(&subscriber_, ignore_call, nullptr), "attach");
  }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  ~Attachment() {
    cudaDeviceSynchronize();
    for (const CUpti_ActivityKind kind : kTracedKinds) disable_(kind);
    flush_(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    unsubscribe_(subscriber_);
    finalize_();
  }

  void start() const {
    require(FAIRSPEED_CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer), "take buffers");
    for (const CUpti_ActivityKind kind : kTracedKinds)
      require(FAIRSPEED_CUPTI(cuptiActivityEnable)(kind), "trace");
    const std::scoped_lock lock(collected.mutex);
    collected.trace = {};
    collected.lost = false;
  }

  /// What the card has done since the last call.
  Trace take() const {
    check(cudaDeviceSynchronize(), "waiting for the GPU");
    require(flush_(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "deliver its records");
    std::size_t dropped = 0;
    require(FAIRSPEED_CUPTI(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &dropped), "count its records");
    const std::scoped_lock lock(collected.mutex);
    if (dropped > 0 || collected.lost) throw Skipped("CUPTI lost records");
    return std::exchange(collected.trace, {});
  }

 private:
  decltype(&cuptiActivityDisable) disable_ = FAIRSPEED_CUPTI(cuptiActivityDisable);
  decltype(&cuptiActivityFlushAll) flush_ = FAIRSPEED_CUPTI(cuptiActivityFlushAll);
  decltype(&cuptiUnsubscribe) unsubscribe_ = FAIRSPEED_CUPTI(cuptiUnsubscribe);
  decltype(&cuptiFinalize) finalize_ = FAIRSPEED_CUPTI(cuptiFinalize);
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

}  // namespace

Trace trace_of(cudaStream_t stream, FunctionRef<void()> work) {
  refuse_beside_profiler();
  check(cudaDeviceSynchronize(), "waiting for the GPU");
  const Attachment attached;
  attached.start();
  // A trace without kernels proves something only between two kernels that were seen.
  const auto see_a_kernel = [&] {
    launch_nothing(stream);
    if (attached.take().kernels == 0) throw Skipped("CUPTI sees no kernels on this card");
  };
  see_a_kernel();
  work();
  const Trace trace = attached.take();
  see_a_kernel();
  return trace;
}

}  // namespace fairspeed::cuda
#endif  // FAIRSPEED_WITH_CUPTI

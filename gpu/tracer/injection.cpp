// The CUDA driver loads this library into any program that has it in CUDA_INJECTION64_PATH. It writes what
// the GPU did to a file in the folder FAIRSPEED_TRACE, one record a line, for fairspeed/programs/trace.py.
#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "gpu/tracer/clocks.hpp"

namespace fairspeed::tracer {
namespace {

constexpr std::size_t kBufferBytes = 4 << 20;

/// CUPTI is opened at run time, so that a host without it loses only the trace.
struct Cupti {
  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiActivityRegisterTimestampCallback) register_clock;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityEnable) enable_activity;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiEnableCallback) enable_callback;
};

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): CUPTI's callbacks carry no state.
Cupti cupti;
std::FILE* file = nullptr;
pid_t traced_process = 0;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

bool has(const char* name, const char* part) { return std::strstr(name, part) != nullptr; }

bool succeeded(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return true;
  const char* name = "an unknown error";
  cupti.result_string(result, &name);
  std::fprintf(file, "error CUPTI gave %s\n", name);
  return false;
}

bool load_cupti() {
  const char* const chosen = std::getenv("FAIRSPEED_CUPTI");
  void* library = nullptr;
  // By its bare name first, which finds the copy that a framework has already loaded.
  for (const char* path : {CUPTI_NAME, CUPTI_FOLDER "/" CUPTI_NAME, "/usr/local/cuda/lib64/" CUPTI_NAME,
                           "/usr/local/cuda/extras/CUPTI/lib64/" CUPTI_NAME}) {
    if (library == nullptr) library = dlopen(chosen != nullptr ? chosen : path, RTLD_NOW);
  }
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  if (library != nullptr && find(cupti.result_string, "cuptiGetResultString") &&
      find(cupti.register_clock, "cuptiActivityRegisterTimestampCallback") &&
      find(cupti.register_buffers, "cuptiActivityRegisterCallbacks") &&
      find(cupti.enable_activity, "cuptiActivityEnable") &&
      find(cupti.next_record, "cuptiActivityGetNextRecord") &&
      find(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords") &&
      find(cupti.flush, "cuptiActivityFlushAll") && find(cupti.subscribe, "cuptiSubscribe") &&
      find(cupti.callback_name, "cuptiGetCallbackName") &&
      find(cupti.enable_callback, "cuptiEnableCallback")) {
    return true;
  }
  std::fputs("error CUPTI cannot be loaded; set FAIRSPEED_CUPTI to the path of " CUPTI_NAME "\n", file);
  return false;
}

template <class Record>
void write_work(const char* kind, const Record& record, std::uint64_t bytes) {
  std::fprintf(file, "%s %" PRIu64 " %" PRIu64 " %" PRIu32 " %" PRIu64 "\n", kind, record.start, record.end,
               record.correlationId, bytes);
}

const char* direction(int kind) {
  if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA) return "upload";
  if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH) return "download";
  return "device";
}

// Later versions of these records only append fields, and the old ones stay in CUPTI's headers.
void write_activity(const CUpti_Activity* record) {
  if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    write_work("kernel", *reinterpret_cast<const CUpti_ActivityKernel4*>(record), 0);
  } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy*>(record);
    write_work(direction(copy.copyKind), copy, copy.bytes);
  } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset*>(record);
    write_work("device", fill, fill.bytes);
  }
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));  // NOLINT(cppcoreguidelines-no-malloc)
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  for (CUpti_Activity* record = nullptr; cupti.next_record(buffer, used, &record) == CUPTI_SUCCESS;)
    write_activity(record);
  std::size_t dropped = 0;
  cupti.dropped_records(context, stream, &dropped);
  if (dropped > 0) std::fputs("error CUPTI dropped some of its records\n", file);
  std::free(buffer);  // NOLINT(cppcoreguidelines-no-malloc)
}

/// The runtime's and the driver's functions of these names begin with the same arguments.
void write_call(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  if (has(call.functionName, "EventElapsedTime")) {
    const auto& given = *static_cast<const cuEventElapsedTime_params*>(call.functionParams);
    if (entering || *static_cast<const int*>(call.functionReturnValue) != 0) return;
    std::fprintf(file, "elapsed %" PRIuPTR " %" PRIuPTR " %" PRIu64 "\n",
                 reinterpret_cast<std::uintptr_t>(given.hStart), reinterpret_cast<std::uintptr_t>(given.hEnd),
                 static_cast<std::uint64_t>(std::max(*given.pMilliseconds, 0.F) * 1e6));
  } else if (entering && has(call.functionName, "EventRecord")) {
    const auto& given = *static_cast<const cuEventRecord_params*>(call.functionParams);
    std::fprintf(file, "event %" PRIu64 " %" PRIuPTR "\n", now(),
                 reinterpret_cast<std::uintptr_t>(given.hEvent));
  } else if (entering) {
    std::fprintf(file, "call %" PRIu64 " %" PRIu32 "\n", now(), call.correlationId);
  }
}

void follow_calls(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain, CUpti_CallbackId count) {
  for (CUpti_CallbackId id = 1; id < count; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    if (has(name, "Graph") && !has(name, "GraphLaunch")) continue;
    for (const char* part : {"Launch", "Memcpy", "Memset", "EventRecord", "EventElapsedTime"}) {
      if (has(name, part)) cupti.enable_callback(1, subscriber, domain, id);
    }
  }
}

void finish() {
  if (getpid() != traced_process) return;
  // A program that never waits may end with kernels still running, and those have no times yet.
  if (void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    if (void* const wait = dlsym(driver, "cuCtxSynchronize")) reinterpret_cast<CUresult (*)()>(wait)();
  }
  if (succeeded(cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))) {
    write_clock_readings(file);
    std::fputs("end\n", file);
  }
  std::fflush(file);
}

void start(const char* folder) {
  const std::uint64_t began = now();
  std::array<char, PATH_MAX> path{};
  traced_process = getpid();
  std::snprintf(path.data(), path.size(), "%s/%d.trace", folder, traced_process);
  file = std::fopen(path.data(), "we");
  if (file == nullptr) return;
  CUpti_SubscriberHandle subscriber = nullptr;
  if (load_cupti() && succeeded(cupti.subscribe(&subscriber, write_call, nullptr)) &&
      succeeded(cupti.register_clock(now)) && succeeded(cupti.register_buffers(lend_buffer, take_buffer)) &&
      succeeded(cupti.enable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) &&
      succeeded(cupti.enable_activity(CUPTI_ACTIVITY_KIND_MEMCPY)) &&
      succeeded(cupti.enable_activity(CUPTI_ACTIVITY_KIND_MEMSET))) {
    follow_calls(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE);
    follow_calls(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE);
    std::fprintf(file, "setup %" PRIu64 "\n", now() - began);
    std::atexit(finish);
  }
  std::fflush(file);
}

}  // namespace
}  // namespace fairspeed::tracer

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  const char* const folder = std::getenv("FAIRSPEED_TRACE");
  if (folder != nullptr && fairspeed::tracer::file == nullptr) fairspeed::tracer::start(folder);
  return 1;
}

// Stands in for CUPTI, so that the tracer runs without a GPU. tests/programs/stand_in.py plays the driver,
// and tells it of each call and of the work that the call began.
#include <cupti.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

union MockRecord {
  CUpti_ActivityKernel4 kernel;
  CUpti_ActivityMemcpy copy;
};

struct MockState {
  CUpti_CallbackFunc call = nullptr;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc take = nullptr;
  std::vector<MockRecord> records;
  std::uint32_t calls = 0;
};

MockState state;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void announce(const char* name, CUpti_ApiCallbackSite site, const void* arguments) {
  int status = 0;
  CUpti_CallbackData data{};
  data.callbackSite = site;
  data.functionName = name;
  data.functionParams = arguments;
  data.functionReturnValue = &status;
  data.correlationId = ++state.calls;
  state.call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 1, &data);
}

template <class Record>
void describe(Record& record, CUpti_ActivityKind kind, std::uint64_t start, std::uint64_t end) {
  record.kind = kind;
  record.start = start;
  record.end = end;
  record.correlationId = state.calls;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)
extern "C" {

void mock_kernel(std::uint64_t start, std::uint64_t end) {
  announce("cuLaunchKernel", CUPTI_API_ENTER, nullptr);
  describe(state.records.emplace_back().kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, start, end);
}

void mock_copy(std::uint64_t start, std::uint64_t end, std::uint64_t bytes, std::uint64_t up) {
  announce("cuMemcpy", CUPTI_API_ENTER, nullptr);
  CUpti_ActivityMemcpy& copy = state.records.emplace_back().copy;
  describe(copy, CUPTI_ACTIVITY_KIND_MEMCPY, start, end);
  copy.bytes = bytes;
  copy.copyKind = up != 0 ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
}

void mock_record(CUevent event) {
  const cuEventRecord_params arguments{event, nullptr};
  announce("cuEventRecord", CUPTI_API_ENTER, &arguments);
}

void mock_elapsed(CUevent first, CUevent last, std::uint64_t nanoseconds) {
  float milliseconds = static_cast<float>(nanoseconds) / 1e6F;
  const cuEventElapsedTime_params arguments{&milliseconds, first, last};
  announce("cuEventElapsedTime", CUPTI_API_EXIT, &arguments);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc call, void*) {
  state.call = call;
  return std::getenv("MOCK_CUPTI_REFUSES") != nullptr ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** name) {
  *name = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  state.lend = lend;
  state.take = take;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 0;
  state.lend(&buffer, &size, &most);
  const std::size_t used = state.records.size() * sizeof(MockRecord);
  if (used > size) return CUPTI_ERROR_OUT_OF_MEMORY;
  std::memcpy(buffer, state.records.data(), used);
  state.take(nullptr, 0, buffer, size, used);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used, CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(MockRecord);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, std::uint32_t, const char**) {
  return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)

// Sums CUPTI's activity records. The fields that are read here lie at the same places in every later version
// of each record.
#pragma once

#include <cupti.h>

#include <array>

#include "common/core/machine.hpp"

namespace fairspeed::cuda {

inline constexpr std::array kTracedKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                         CUPTI_ACTIVITY_KIND_MEMSET};

inline void add_record(Trace& trace, const CUpti_Activity& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    ++trace.kernels;
    // A time that could not be taken is 0.
    if (kernel.start != 0 && kernel.end > kernel.start) {
      trace.kernel_seconds += 1e-9 * static_cast<double>(kernel.end - kernel.start);
    }
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    trace.device_bytes += static_cast<Index>(reinterpret_cast<const CUpti_ActivityMemset4&>(record).bytes);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
    const auto bytes = static_cast<Index>(copy.bytes);
    switch (copy.copyKind) {
      case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
      case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        trace.upload_bytes += bytes;
        break;
      case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
      case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        trace.download_bytes += bytes;
        break;
      case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        break;
      default:
        trace.device_bytes += bytes;
    }
  }
}

}  // namespace fairspeed::cuda

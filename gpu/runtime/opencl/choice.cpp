#include "gpu/runtime/opencl/choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <string.h>  // NOLINT(modernize-deprecated-headers): strcasestr is not in <cstring>.

#include <algorithm>
#include <vector>

namespace fairspeed::opencl {
namespace {

/// A loader without drivers, and a driver without devices, both answer with an error.
template <class Id, class List, class... Args>
std::vector<Id> listed(List list, Args... args) {
  cl_uint count = 0;
  if (list(args..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check(list(args..., count, ids.data(), nullptr), "listing the devices");
  return ids;
}

/// Cards first, then integrated GPUs, then CPUs.
std::vector<cl_device_id> devices_of(cl_device_type type) {
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : listed<cl_platform_id>(clGetPlatformIDs)) {
    std::ranges::copy(listed<cl_device_id>(clGetDeviceIDs, platform, type), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, [](cl_device_id device) {
    return std::pair(is_cpu(device), ask<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY));
  });
  return all;
}

std::string full_name(cl_device_id device) {
  auto* platform = ask<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return fmt::format("{} ({})", ask<std::string>(clGetDeviceInfo, device, CL_DEVICE_NAME),
                     ask<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME));
}

bool matches(cl_device_id device, const std::string& wanted) {
  if (wanted == "gpu" || wanted == "cpu") return is_cpu(device) == (wanted == "cpu");
  return wanted == "any" || strcasestr(full_name(device).c_str(), wanted.c_str()) != nullptr;
}

}  // namespace

bool is_cpu(cl_device_id device) {
  return (ask<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

cl_device_id choose_device(const DeviceOptions& options) {
  const auto pick = options.picks.find("opencl");
  // Whoever names these contenders wants to see them run, if only on the CPU.
  const std::string picked = pick != options.picks.end()         ? pick->second
                             : options.wanted.contains("opencl") ? "any"
                                                                 : "";
  const std::string wanted = picked.empty() ? "gpu" : picked;
  if (wanted == "none") throw DeviceUnavailable("OpenCL is turned off");
  const cl_device_type both = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU;
  std::vector<cl_device_id> found = devices_of(wanted == "gpu" ? CL_DEVICE_TYPE_GPU : both);
  std::erase_if(found, [&](cl_device_id device) { return !matches(device, wanted); });
  if (!found.empty() && is_cpu(found.front())) return found.front();
  if (options.gpu < std::ssize(found) && !is_cpu(found[options.gpu])) return found[options.gpu];

  const std::string number = options.gpu > 0 ? fmt::format(" {}", options.gpu) : "";
  if (picked.empty()) throw DeviceUnavailable("OpenCL has no GPU" + number);
  if (wanted == "any") throw DeviceUnavailable("OpenCL has no device" + number);
  std::vector<std::string> names;
  std::ranges::transform(devices_of(both), std::back_inserter(names), full_name);
  throw InputError(fmt::format("--opencl: no device{} matches '{}'; {}{}", number, wanted,
                               names.empty() ? "no driver offers one" : "there is ",
                               fmt::join(names, ", and ")));
}

}  // namespace fairspeed::opencl

// An OpenCL device, from any vendor.
#include "common/core/device.hpp"

#include "common/core/machine.hpp"
#include "common/core/registrar.hpp"
#include "gpu/runtime/opencl/choice.hpp"
#include "gpu/runtime/opencl/roofs.hpp"

namespace fairspeed::opencl {
namespace {

constexpr const char* kName = "opencl";
constexpr cl_uint kNvidiaVendor = 0x10de;

/// OpenCL 1.2 offers only the plain copies.
class PlainLink final : public Link {
 public:
  PlainLink(Card& card, const Services& services) : up_(card, services), down_(card, services) {}

  void copy_bare(const Copy& upload, const Copy& download) override {
    up_.upload(upload.device, upload.host);
    down_.download(download.host, download.device);
    up_.finish();
  }
  void upload_mapped(Queue& /*queue*/, const Copy& /*copy*/) override { refuse(); }
  void download_mapped(Queue& /*queue*/, const Copy& /*copy*/) override { refuse(); }
  Allocation register_host(void* /*memory*/, std::size_t /*bytes*/) override { refuse(); }
  Allocation allocate_write_combined(std::size_t /*bytes*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw Skipped("OpenCL has no portable way to do this"); }

  CommandQueue up_;
  CommandQueue down_;
};

class OpenclDevice final : public Device {
 public:
  OpenclDevice(cl_device_id device, int id) : card_(device), id_(id) {}

  void describe(Machine& machine) override {
    const auto text = [&](cl_device_info which) {
      return ask<std::string>(clGetDeviceInfo, card_.device(), which);
    };
    auto& known = is_cpu(card_.device()) ? machine.cpu_devices : machine.gpus;
    std::erase_if(known, [](const GpuInfo& one) { return one.device == kName; });
    known.push_back({.device = kName,
                     .id = id_,
                     .model = text(CL_DEVICE_NAME),
                     .multiprocessors = static_cast<int>(
                         ask<cl_uint>(clGetDeviceInfo, card_.device(), CL_DEVICE_MAX_COMPUTE_UNITS)),
                     .memory_bytes = static_cast<Index>(
                         ask<cl_ulong>(clGetDeviceInfo, card_.device(), CL_DEVICE_GLOBAL_MEM_SIZE)),
                     .driver = text(CL_DRIVER_VERSION) + " (" + text(CL_DEVICE_VERSION) + ')'});
    if (ask<cl_uint>(clGetDeviceInfo, card_.device(), CL_DEVICE_VENDOR_ID) == kNvidiaVendor) {
      known.back().native_device = "cuda";
    }
  }
  Roofs measure_roofs() override { return opencl::measure_roofs(card_, services_); }

  std::unique_ptr<Queue> make_queue(int /*threads*/) override {
    return std::make_unique<CommandQueue>(card_, services_);
  }
  Allocation allocate(std::size_t bytes) override { return card_.allocate(bytes); }
  Allocation allocate_pinned(std::size_t bytes) override { return card_.allocate_pinned(bytes); }
  std::size_t free_bytes() override { return card_.free_bytes(); }

  std::unique_ptr<Event> make_event() override { return make_marker_event(); }
  std::unique_ptr<Link> make_link() override { return std::make_unique<PlainLink>(card_, services_); }

  bool healthy() override {
    try {
      CommandQueue queue(card_, services_);
      queue.wake();
      queue.finish();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

 private:
  Card card_;
  Services services_{card_};
  int id_;
};

std::unique_ptr<Device> open(const DeviceOptions& options) {
  cl_device_id device = choose_device(options);
  try {
    return std::make_unique<OpenclDevice>(device, options.gpu);
  } catch (const std::runtime_error& error) {
    throw DeviceUnavailable(std::string("the OpenCL device cannot be used: ") + error.what());
  }
}

FAIRSPEED_REGISTER(DeviceKind{kName, open});

}  // namespace
}  // namespace fairspeed::opencl

// An NVIDIA card as a device.
#include <array>
#include <string>

#include "common/core/device.hpp"
#include "common/core/error.hpp"
#include "common/core/machine.hpp"
#include "common/core/registrar.hpp"
#include "gpu/runtime/card_monitor.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/cuda_handicaps.hpp"
#include "gpu/runtime/cuda_kernels.hpp"
#include "gpu/runtime/cuda_link.hpp"
#include "gpu/runtime/cuda_memory.hpp"
#include "gpu/runtime/cuda_queue.hpp"
#include "gpu/runtime/cuda_roofs.hpp"

namespace fairspeed::cuda {
namespace {

constexpr const char* kName = "cuda";
constexpr int kDlpackCuda = 2;
constexpr int kOldestArchitecture = 75;

std::string version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

// The newest CUDA that the driver supports; 0 without a driver.
int driver_cuda_version() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

int count_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  cudaGetLastError();
  const int driver = driver_cuda_version();
  if (status == cudaSuccess || status == cudaErrorNoDevice)
    throw DeviceUnavailable("no NVIDIA card is visible");
  if (driver == 0 || status == cudaErrorStubLibrary)
    throw DeviceUnavailable("no NVIDIA card or driver was found");
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceUnavailable("the NVIDIA driver is too old: it supports " + version_text(driver) +
                            " and this build needs " + version_text(CUDART_VERSION));
  }
  throw DeviceUnavailable(std::string("the NVIDIA driver does not start: ") + cudaGetErrorString(status));
}

GpuInfo describe_card(int id) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, id), "cudaGetDeviceProperties");
  const int architecture = card.major * 10 + card.minor;
  GpuInfo info{.device = kName,
               .id = id,
               .model = card.name,
               .architecture = "sm_" + std::to_string(architecture),
               .multiprocessors = card.multiProcessorCount,
               .cache_bytes = card.l2CacheSize,
               .memory_bytes = static_cast<Index>(card.totalGlobalMem),
               .driver = version_text(driver_cuda_version())};
  if (architecture < kOldestArchitecture) {
    throw std::runtime_error(info.model + " is " + info.architecture + ", and the oldest supported is sm_" +
                             std::to_string(kOldestArchitecture));
  }
  return info;
}

std::string pci_bus_id(int id) {
  std::array<char, 32> text{};
  if (cudaDeviceGetPCIBusId(text.data(), text.size(), id) != cudaSuccess) cudaGetLastError();
  return text.data();
}

class CudaDevice final : public Device {
 public:
  /// The card must be the current one.
  explicit CudaDevice(GpuInfo info) : info_(std::move(info)), monitor_(pci_bus_id(info_.id)) {
    const std::string version = monitor_.driver_version();
    if (!version.empty()) info_.driver = version + " (" + info_.driver + ')';
    const int card =
        10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
    info_.handicaps = handicaps_of(card, compiled_architecture());
  }

  void describe(Machine& machine) override {
    std::erase_if(machine.gpus,
                  [&](const GpuInfo& gpu) { return gpu.device == kName && gpu.id == info_.id; });
    machine.gpus.push_back(info_);
    if (const auto link = monitor_.link()) machine.link = link;
  }

  Roofs measure_roofs() override {
    select();
    StreamQueue queue(eviction_);
    const Roofs roofs = cuda::measure_roofs(queue);
    monitor_.throttling();  // What the roofs provoked says nothing about the next measurement.
    return roofs;
  }

  std::unique_ptr<Queue> make_queue(int /*threads*/) override {
    select();
    return std::make_unique<StreamQueue>(eviction_);
  }

  Allocation allocate(std::size_t bytes) override {
    select();
    return allocate_on_card(bytes);
  }
  Allocation allocate_pinned(std::size_t bytes) override {
    select();
    return cuda::allocate_pinned(bytes);
  }
  std::size_t free_bytes() override {
    select();
    return free_card_bytes();
  }

  std::string throttling() override { return monitor_.throttling(); }
  std::optional<Clocks> clocks() override { return monitor_.clocks(); }
  double joules() override { return monitor_.joules(); }

  int dlpack_type() override { return kDlpackCuda; }

  void attach_thread() override { select(); }
  std::unique_ptr<Event> make_event() override {
    select();
    return make_stream_event();
  }
  std::unique_ptr<Link> make_link() override {
    select();
    return make_card_link();
  }

  // The first wait may report an error that passes; a fatal one is reported for ever.
  bool healthy() override {
    cudaSetDevice(info_.id);
    cudaDeviceSynchronize();
    cudaGetLastError();
    return cudaDeviceSynchronize() == cudaSuccess;
  }

 private:
  // The current card is a property of the calling thread.
  void select() const { check(cudaSetDevice(info_.id), "cudaSetDevice"); }

  GpuInfo info_;
  CardMonitor monitor_;
  EvictionBuffer eviction_;  ///< Filling it also proves that this build has code for the card.
};

std::unique_ptr<Device> open(const DeviceOptions& options) {
  const int cards = count_cards();
  const std::string id = std::to_string(options.gpu);
  if (options.gpu < 0 || options.gpu >= cards) {
    throw InputError("--gpu " + id + ": " +
                     (cards == 1 ? "the only card is 0" : "the cards are 0 to " + std::to_string(cards - 1)));
  }
  try {
    GpuInfo info = describe_card(options.gpu);
    check(cudaSetDevice(options.gpu), "cudaSetDevice");
    // A thread that sleeps while it waits would add its own wake-up to every sample.
    check(cudaSetDeviceFlags(cudaDeviceScheduleSpin), "cudaSetDeviceFlags");
    return std::make_unique<CudaDevice>(std::move(info));
  } catch (const std::runtime_error& error) {
    throw DeviceUnavailable("GPU " + id + " cannot be used: " + error.what());
  }
}

FAIRSPEED_REGISTER(DeviceKind{kName, open});

}  // namespace
}  // namespace fairspeed::cuda

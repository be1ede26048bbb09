#include "gpu/runtime/opencl/card.hpp"

#include <algorithm>

#include "common/core/text.hpp"

namespace fairspeed::opencl {
namespace {

bool out_of_memory(cl_int status, const char* what) {
  const bool refused = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
                       status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE ||
                       status == CL_MAP_FAILURE;
  if (!refused) check(status, what);
  return refused;
}

// OpenCL refuses a buffer of no bytes.
std::size_t at_least_one(std::size_t bytes) { return std::max<std::size_t>(bytes, 1); }

}  // namespace

Card::Card(cl_device_id device)
    : device_(device),
      context_(create("clCreateContext", clCreateContext, clReleaseContext, nullptr, 1, &device, nullptr,
                      nullptr)),
      memory_bytes_(ask<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      largest_buffer_(ask<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      own_queue_(make_queue()) {}

Shared<cl_command_queue> Card::make_queue() {
  auto queue = create("clCreateCommandQueue", clCreateCommandQueue, clReleaseCommandQueue, context_.get(),
                      device_, CL_QUEUE_PROFILING_ENABLE);
  const std::scoped_lock lock(mutex_);
  std::erase_if(queues_, [](const auto& old) { return old.expired(); });
  queues_.push_back(queue);
  return queue;
}

void Card::finish() {
  const std::scoped_lock lock(mutex_);
  // All are started before any is waited for, so that they run side by side.
  for (const auto step : {clFlush, clFinish}) {
    for (const auto& known : queues_) {
      if (const auto queue = known.lock()) check(step(queue.get()), "waiting for the device");
    }
  }
}

Shared<cl_mem> Card::make_buffer(cl_mem_flags flags, std::size_t bytes) const {
  if (bytes > largest_buffer_) return nullptr;
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context_.get(), flags, at_least_one(bytes), nullptr, &status);
  if (out_of_memory(status, "clCreateBuffer")) return nullptr;
  return {buffer, clReleaseMemObject};
}

Allocation Card::allocate(std::size_t bytes) {
  Shared<cl_mem> buffer = bytes <= free_bytes() ? make_buffer(CL_MEM_READ_WRITE, bytes) : nullptr;
  // Drivers find the memory on first use, which must not be in a sample.
  const char zero = 0;
  if (!buffer || out_of_memory(clEnqueueWriteBuffer(own_queue_.get(), buffer.get(), CL_TRUE, 0, 1, &zero, 0,
                                                    nullptr, nullptr),
                               "clEnqueueWriteBuffer")) {
    throw OutOfMemory("not enough OpenCL memory: " + bytes_text(bytes) + " needed, " +
                      bytes_text(std::min(free_bytes(), largest_buffer_)) + " free for one buffer");
  }
  check(clFinish(own_queue_.get()), "clFinish");
  held_bytes_ += bytes;
  return {buffer.get(), [this, buffer, bytes](void*) { held_bytes_ -= bytes; }};
}

// A mapped buffer of host memory is how each vendor's driver offers pinned memory.
Allocation Card::allocate_pinned(std::size_t bytes) {
  const Shared<cl_mem> buffer = make_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
  cl_int status = CL_MAP_FAILURE;
  void* memory = buffer
                     ? clEnqueueMapBuffer(own_queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          0, at_least_one(bytes), 0, nullptr, nullptr, &status)
                     : nullptr;
  if (out_of_memory(status, "clEnqueueMapBuffer")) {
    throw OutOfMemory("not enough host memory can be pinned: " + bytes_text(bytes) + " needed");
  }
  return {memory, [buffer, queue = own_queue_](void* mapped) {
            clEnqueueUnmapMemObject(queue.get(), buffer.get(), mapped, 0, nullptr, nullptr);
            clFinish(queue.get());
          }};
}

}  // namespace fairspeed::opencl

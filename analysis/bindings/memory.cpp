// _core.Memory: a buffer's bytes, lent without a copy through DLPack or, on the host, the buffer protocol.
#include <pybind11/stl.h>

#include <cstdint>

#include "analysis/bindings/measure.hpp"
#include "common/data/loans.hpp"

namespace py = pybind11;

namespace fairspeed::python {
namespace {

// The name of a capsule that no consumer has taken yet.
constexpr const char* kUntaken = "dltensor";

struct Memory {
  Allocation owner;
  void* data;
  std::int64_t bytes;
  DLDevice device;
  bool writable;
  // As DLPack shows it.
  DLDataType element{.code = kDLUInt, .bits = 8, .lanes = 1};
  std::vector<std::int64_t> shape{bytes};
};

struct Export {
  Memory memory;
  DLManagedTensor tensor;
};

py::capsule to_dlpack(const Memory& memory, const py::kwargs& /*options*/) {
  // The harness has waited for the device, so there is no stream to wait on.
  auto* made = std::make_unique<Export>(memory).release();
  made->tensor = {.dl_tensor = {.data = memory.data,
                                .device = memory.device,
                                .ndim = static_cast<std::int32_t>(memory.shape.size()),
                                .dtype = memory.element,
                                .shape = made->memory.shape.data()},
                  .manager_ctx = made,
                  .deleter = [](DLManagedTensor* self) {
                    std::default_delete<Export>()(static_cast<Export*>(self->manager_ctx));
                  }};
  return py::capsule(&made->tensor, kUntaken, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kUntaken) == 0) return;
    auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kUntaken));
    tensor->deleter(tensor);
  });
}

}  // namespace

py::list lend_views(Views views, const std::vector<BufferSpec>& specs, DLDevice device,
                    bool (*writable)(Role)) {
  py::list memories;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const View& view = views[i];
    if (view.handle == nullptr) {
      memories.append(py::none());
      continue;
    }
    memories.append(Memory{borrow(view), view.pointer(), static_cast<std::int64_t>(view.bytes()), device,
                           writable(specs[i].role)});
  }
  return memories;
}

void bind_memory(py::module_& module) {
  py::class_<Memory>(module, "Memory", py::buffer_protocol())
      .def("address", [](const Memory& self) { return reinterpret_cast<std::uintptr_t>(self.data); })
      .def("typed",
           [](Memory self, std::uint8_t code, std::uint8_t bits, std::vector<std::int64_t> shape) {
             self.element = {.code = code, .bits = bits, .lanes = 1};
             self.shape = std::move(shape);
             return self;
           })
      .def("__dlpack__", to_dlpack)
      .def("__dlpack_device__",
           [](const Memory& self) {
             return py::make_tuple(static_cast<int>(self.device.device_type), self.device.device_id);
           })
      .def_buffer([](const Memory& self) {
        // The host cannot read a card's memory, so it sees none.
        return py::buffer_info(static_cast<std::uint8_t*>(self.data),
                               self.device.device_type == kDLCPU ? self.bytes : 0, !self.writable);
      });
}

}  // namespace fairspeed::python

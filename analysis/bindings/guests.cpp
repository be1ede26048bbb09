// Workloads and contenders whose code is in Python. The adapters in fairspeed/api/ are the other half.
#include <pybind11/stl.h>

#include "analysis/bindings/measure.hpp"
#include "common/call/guest.hpp"
#include "common/core/error.hpp"

namespace py = pybind11;

namespace fairspeed::python {
namespace {

constexpr DLDevice kHost{kDLCPU, 0};

/// A Python object that can be copied and dropped without the GIL.
using Held = std::shared_ptr<const py::object>;

Held hold(py::object object) {
  return {std::make_unique<py::object>(std::move(object)).release(), [](const py::object* held) {
            const py::gil_scoped_acquire gil;
            std::default_delete<const py::object>()(held);
          }};
}

template <class T>
T field(const py::object& object, const char* name) {
  return object.attr(name).cast<T>();
}

/// The adapters have checked the name.
template <class Enum>
Enum named(const std::string& name) {
  int value = 0;
  while (to_string(static_cast<Enum>(value)) != name) ++value;
  return static_cast<Enum>(value);
}

/// Any error in a workload's code ends the run.
template <class Code>
auto in_workload(const Code& code) {
  const py::gil_scoped_acquire gil;
  try {
    return code();
  } catch (const py::error_already_set&) {
    throw Escape{std::current_exception()};
  }
}

/// An error in a contender's code ends its rows, unless it is such as Ctrl-C.
void in_contender(FunctionRef<void()> code) {
  in_workload([&] {
    try {
      code();
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_Exception)) throw;
      const py::object explain = py::module_::import("fairspeed.api.failure").attr("explain");
      const auto [skipped, reason] = explain(error.value(), error.trace() ? error.trace() : py::none())
                                         .cast<std::pair<bool, std::string>>();
      if (skipped) throw Skipped(reason);
      throw std::runtime_error(reason);
    }
  });
}

/// Name, dtype, role, shape, and what counts its rows.
using SpecFields = std::tuple<std::string, std::string, std::string, std::vector<Index>, std::string>;

class PythonCase final : public Case {
 public:
  explicit PythonCase(const py::object& adapter)
      : adapter_(hold(adapter)),
        params_(field<Params>(adapter, "params")),
        arithmetic_(field<std::string>(adapter, "arithmetic")) {
    for (const auto& [name, dtype, role, shape, counter] : field<std::vector<SpecFields>>(adapter, "specs")) {
      specs_.push_back({name, dtype_named(dtype), named<Role>(role), Shape(shape), counter});
    }
  }

  const py::object& adapter() const { return *adapter_; }

  Params params() const override { return params_; }
  std::vector<BufferSpec> buffers() const override { return specs_; }
  std::string arithmetic() const override { return arithmetic_; }

  void generate(Views views, const Random& random) const override {
    in_workload(
        [&] { adapter().attr("generate")(lend_views(views, specs_, kHost, is_read), random.bits(0)); });
  }

  Work work(Views /*views*/) const override {
    return in_workload([&] {
      const py::object counts = adapter().attr("work")();
      return std::apply([](auto... count) { return Work{count...}; }, counts.cast<std::array<double, 8>>());
    });
  }

  Check verify(Views before, Views after) const override { return verify_in("", before, after); }

  Check verify_in(std::string_view arithmetic, Views before, Views after) const override {
    const auto read = [&](Views views) {
      return lend_views(views, specs_, kHost, [](Role) { return false; });
    };
    return in_workload([&] {
      const auto [error, tolerance, detail] = adapter()
                                                  .attr("verify")(arithmetic, read(before), read(after))
                                                  .cast<std::tuple<double, double, std::string>>();
      return Check{error, tolerance, detail};
    });
  }

  Index slice_items() const override { return 0; }
  std::shared_ptr<const Case> slice(Index /*items*/) const override { return nullptr; }

 private:
  Held adapter_;
  Params params_;
  std::string arithmetic_;
  std::vector<BufferSpec> specs_;
};

class PythonInstance final : public GuestInstance {
 public:
  PythonInstance(const py::object& adapter, const Case& of, Views constants, Context& context,
                 DLDevice device)
      : specs_(of.buffers()), device_(device), queue_(context.queue()) {
    py::list specs;
    for (const auto& [name, dtype, role, shape, counter] : specs_) {
      const std::vector<Index> extents(shape.extents().begin(), shape.extents().end());
      specs.append(SpecFields(name, to_string(dtype), to_string(role), extents, counter));
    }
    const auto* in_python = dynamic_cast<const PythonCase*>(&of);
    const py::object python_case = in_python != nullptr ? in_python->adapter() : py::none();
    call_ = hold(adapter.attr("set_up")(python_case, of.params(), specs, lent(constants), context.threads()));
    run_ = hold(call_->attr("run"));
    wake_ = hold(call_->attr("wake"));
  }

  void prepare(Views views) override {
    views_.assign(views.begin(), views.end());
    in_contender([&] { call_->attr("prepare")(lent(views)); });
  }
  bool has_own_threads() const override { return device_.device_type == kDLCPU; }
  void wake() override { invoke(*wake_); }
  void run(Views /*views*/, Context& /*context*/) override { invoke(*run_); }

  std::vector<View> answer() override {
    std::vector<View> views = views_;
    in_contender([&] {
      for (const auto [index, address] : py::dict(call_->attr("addresses"))) {
        View& view = views.at(index.cast<std::size_t>());
        view.handle = PyLong_AsVoidPtr(address.ptr());
        view.offset = 0;
      }
    });
    return views;
  }

  void store() override {
    const std::vector<View> returned = answer();
    // Looking at the result may have sent a scalar to the device, on a stream of the guest's own.
    queue_.finish();
    for (std::size_t i = 0; i < returned.size(); ++i) {
      if (returned[i].pointer() != views_[i].pointer()) queue_.copy(views_[i], returned[i]);
    }
  }

  void interrupt() override {
    const py::gil_scoped_acquire gil;
    PyThreadState_SetAsyncExc(thread_, PyExc_TimeoutError);
  }

  void release(Context& context) override {
    using Pairs = std::vector<std::pair<std::string, std::string>>;
    in_contender([&] {
      const auto [libraries, warnings] = call_->attr("release")().cast<std::pair<Pairs, Pairs>>();
      for (const auto& [name, version] : libraries) context.uses_library(name, version);
      for (const auto& [code, message] : warnings) context.warn(code, message);
    });
  }

 private:
  py::list lent(Views views) const { return lend_views(views, specs_, device_, is_written); }

  /// Waking by the same path as running brings that path back into the caches that were just evicted.
  static void invoke(const py::object& method) {
    in_contender([&] {
      if (!py::reinterpret_steal<py::object>(PyObject_CallNoArgs(method.ptr())))
        throw py::error_already_set();
    });
  }

  std::vector<BufferSpec> specs_;
  DLDevice device_;
  Queue& queue_;
  std::vector<View> views_;
  unsigned long thread_ = PyThread_get_thread_ident();
  Held call_;
  Held run_;
  Held wake_;
};

}  // namespace

Workload to_workload(const py::object& adapter) {
  Workload workload{.name = field<std::string>(adapter, "name"), .unit = field<std::string>(adapter, "unit")};
  if (workload.unit == "FLOP/s") workload.rate_of = RateOf::flops;
  if (workload.unit == "B/s") workload.rate_of = RateOf::bytes;
  using ParamFields = std::tuple<std::string, Value, double, double, std::vector<std::string>>;
  for (const auto& [name, initial, min, max, choices] : field<std::vector<ParamFields>>(adapter, "params")) {
    workload.params.push_back({name, "", initial, min, max, choices});
  }
  workload.make_case = [held = hold(adapter), name = workload.name](const CaseRequest& request) {
    if (!request.files.empty()) throw InputError(name + " takes no input files");
    return in_workload([&] { return std::make_shared<PythonCase>(held->attr("case")(request.settings)); });
  };
  return workload;
}

Contender to_contender(const py::object& adapter, int gpu) {
  Contender contender{.workload = field<std::string>(adapter, "workload"),
                      .name = field<std::string>(adapter, "name"),
                      .tier = named<Tier>(field<std::string>(adapter, "tier")),
                      .arithmetic = field<std::string>(adapter, "arithmetic"),
                      .single_threaded = field<bool>(adapter, "single_threaded")};
  const bool on_host = contender.device() == kHostDevice;
  contender.set_up = [held = hold(adapter), on_host, gpu](const Case& of, Views constants, Context& context) {
    const DLDevice device =
        on_host ? kHost : DLDevice{static_cast<DLDeviceType>(context.device().dlpack_type()), gpu};
    std::unique_ptr<Instance> instance;
    in_contender([&] { instance = std::make_unique<PythonInstance>(*held, of, constants, context, device); });
    return instance;
  };
  return contender;
}

}  // namespace fairspeed::python

// Gives every workload that is already registered contenders with planted faults. Each takes a right answer
// and spoils it, so a verifier that passes one cannot fail.
#include <algorithm>
#include <cmath>

#include "common/core/array.hpp"
#include "common/core/error.hpp"
#include "common/core/registrar.hpp"

namespace fairspeed::test {
namespace {

enum class Fault { none, nan, damage };

template <class T>
void spoil(void* element, Fault fault) {
  T& value = *static_cast<T*>(element);
  if constexpr (std::is_floating_point_v<T>) {
    value = fault == Fault::nan ? NAN : value + std::copysign(1 + std::abs(value), value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    auto wide = static_cast<float>(value);
    spoil<float>(&wide, fault);
    value = BFloat16(wide);
  } else {
    value ^= 1;
  }
}

void spoil(const View& view, Index index, Fault fault) {
  void* element = static_cast<std::byte*>(view.pointer()) + index * size_of(view.dtype);
  if (view.dtype == DType::f64) {
    spoil<double>(element, fault);
  } else if (view.dtype == DType::f32 || view.dtype == DType::c64) {
    spoil<float>(element, fault);
  } else if (view.dtype == DType::bf16) {
    spoil<BFloat16>(element, fault);
  } else {
    spoil<std::uint8_t>(element, fault);
  }
}

/// Damages a row, since a verifier may only sample each; a NaN or a list's damage is one element. It is in
/// the middle, or first where only the leading rows count.
void spoil_part(const View& view, bool counted, Fault fault) {
  const auto extents = view.shape.extents();
  const Index length = fault == Fault::damage && extents.size() > 1 ? extents.back() : 1;
  const Index start = counted ? 0 : view.shape.elements() / length / 2 * length;
  for (Index i = start; i < start + length; ++i) spoil(view, i, fault);
}

struct Spoiler final : Instance {
  void run(Views views, Context& context) override {
    if (honest) honest->run(views, context);
    if (fault != Fault::none) spoil_part(views[buffer], counted, fault);
  }

  std::unique_ptr<Instance> honest;
  Fault fault = Fault::none;
  std::size_t buffer = 0;
  bool counted = false;
};

void plant(Registry& registry, const Workload& workload) {
  const Contender* honest = nullptr;
  for (const Contender* contender : registry.contenders(workload.name)) {
    if (contender->device() == kHostDevice && contender->tier <= Tier::tuned) honest = contender;
  }
  if (honest == nullptr) return;
  const auto add = [&](const std::string& name, const Contender* base, Fault fault,
                       const std::string& target) {
    const auto set_up = [=](const Case& problem, Views views, Context& context) {
      const std::vector<BufferSpec> specs = problem.buffers();
      const auto spec = std::ranges::find(specs, target, &BufferSpec::name);
      if (fault != Fault::none && (spec == specs.end() || spec->bytes() == 0))
        throw Skipped("no such output");
      auto spoiler = std::make_unique<Spoiler>();
      if (base != nullptr) spoiler->honest = base->set_up(problem, views, context);
      spoiler->fault = fault;
      spoiler->buffer = spec - specs.begin();
      spoiler->counted = spec != specs.end() && !spec->counted_by.empty();
      return spoiler;
    };
    registry.add(
        {.workload = workload.name, .name = "cpu/planted-" + name, .tier = Tier::library, .set_up = set_up});
  };
  add("control", honest, Fault::none, "");
  add("nothing", nullptr, Fault::none, "");

  std::set<std::string> seen;
  for (const std::string& preset : workload.presets.quick) {
    for (const BufferSpec& spec : workload.make_case({workload.parse(preset)})->buffers()) {
      if (!is_written(spec.role) || !seen.insert(spec.name).second) continue;
      add("damage-" + spec.name, honest, Fault::damage, spec.name);
      const bool real = spec.dtype == DType::f32 || spec.dtype == DType::f64 || spec.dtype == DType::c64 ||
                        spec.dtype == DType::bf16;
      if (real) add("nan-" + spec.name, honest, Fault::nan, spec.name);
    }
  }
}

const Registrar kPlant([](Registry& registry) {
  for (const Workload* workload : registry.workloads()) plant(registry, *workload);
});

}  // namespace
}  // namespace fairspeed::test

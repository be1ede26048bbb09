#include "common/call/caller.hpp"

#include <algorithm>

#include "common/call/guest.hpp"

namespace fairspeed {
namespace {

/// C++ code, which submits to the context's queue and writes into the harness's buffers.
class NativeCaller final : public Caller {
 public:
  NativeCaller(std::unique_ptr<Instance> instance, BufferSet buffers, Context& context)
      : instance_(std::move(instance)), buffers_(std::move(buffers)), context_(context) {}

  void prepare() override {}
  void wake() override { has_own_threads() ? instance_->wake() : context_.queue().wake(); }
  bool has_own_threads() const override { return instance_->has_own_threads(); }

  void call() override {
    context_.queue().execute([&] { instance_->run(buffers_, context_); });
  }
  BufferSet call_in_order() override {
    call();
    return buffers_;
  }

  BufferSet answer() override { return buffers_; }
  void collect() override {}
  bool keeps_to_queue() const override { return true; }

 private:
  std::unique_ptr<Instance> instance_;
  BufferSet buffers_;
  Context& context_;
};

}  // namespace

std::unique_ptr<Instance> set_up_instance(const Contender& contender, const Case& part, BufferSet buffers,
                                          Context& context) {
  const std::optional<DType> element = part.element();
  if (element && !contender.types.empty() && std::ranges::count(contender.types, *element) == 0) {
    skip_element(*element, contender.types);
  }
  const std::vector<BufferSpec> specs = part.buffers();
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].role != Role::constant) buffers[i].handle = nullptr;
  }
  std::unique_ptr<Instance> instance;
  context.queue().execute([&] { instance = contender.set_up(part, buffers, context); });
  context.queue().finish();
  return instance;
}

std::unique_ptr<Caller> set_up_caller(const Contender& contender, const Case& part, const BufferSet& buffers,
                                      Context& context) {
  std::unique_ptr<Instance> instance = set_up_instance(contender, part, buffers, context);
  if (dynamic_cast<GuestInstance*>(instance.get()) == nullptr) {
    return std::make_unique<NativeCaller>(std::move(instance), buffers, context);
  }
  return make_guest_caller(std::unique_ptr<GuestInstance>(static_cast<GuestInstance*>(instance.release())),
                           buffers, context);
}

}  // namespace fairspeed

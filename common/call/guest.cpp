#include "common/call/guest.hpp"

namespace fairspeed {
namespace {

class GuestCaller final : public Caller {
 public:
  GuestCaller(std::unique_ptr<GuestInstance> guest, BufferSet buffers, Context& context)
      : guest_(std::move(guest)), buffers_(std::move(buffers)), context_(context), queue_(context.queue()) {}

  void prepare() override { guest_->prepare(buffers_); }
  void wake() override {
    // The guest comes last, so that what it warms is still warm when the clock starts.
    if (!has_own_threads()) queue_.wake();
    guest_->wake();
  }
  bool has_own_threads() const override { return guest_->has_own_threads(); }

  void call() override {
    queue_.execute([&] { guest_->run(buffers_, context_); });
  }
  // Only waiting can order a guest's own queues with the harness's.
  BufferSet call_in_order() override {
    queue_.finish();
    call();
    BufferSet returned = answer();
    queue_.finish();
    return returned;
  }

  BufferSet answer() override { return guest_->answer(); }
  void collect() override {
    const BufferSet returned = answer();
    guest_->store();
    queue_.finish();
    let_go(returned);
  }
  void discard() override { let_go(answer()); }
  void interrupt() override { guest_->interrupt(); }
  bool keeps_to_queue() const override { return false; }

 private:
  void let_go(const BufferSet& returned) {
    // A library's allocator hands this memory out again, and a right answer left in it would pass for the
    // next.
    for (std::size_t i = 0; i < returned.size(); ++i) {
      if (returned[i].pointer() != buffers_[i].pointer()) queue_.fill(returned[i], kPoison);
    }
    queue_.finish();
    guest_->release(context_);
  }

  std::unique_ptr<GuestInstance> guest_;
  BufferSet buffers_;
  Context& context_;
  Queue& queue_;
};

}  // namespace

std::unique_ptr<Caller> make_guest_caller(std::unique_ptr<GuestInstance> guest, BufferSet buffers,
                                          Context& context) {
  return std::make_unique<GuestCaller>(std::move(guest), std::move(buffers), context);
}

}  // namespace fairspeed

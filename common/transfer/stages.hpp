// The parts of a case on their way through three queues: uploads, kernels and downloads.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "common/core/contender.hpp"
#include "common/transfer/partition.hpp"

namespace fairspeed {

/// There is a queue for each stage, not for each part. So kernels never run side by side, and all parts of
/// one size share a set-up, with its scratch memory and its private layout of the constants.
class Stages {
 public:
  /// Sets the contender up for about `count` parts. `resident` has the constants loaded, and `host` is
  /// pinned.
  Stages(Device& gpu, const Contender& contender, const Case& whole, Index count, Views resident, Views host);

  int parts() const { return static_cast<int>(steps_.size()); }
  double setup_seconds() const { return setup_seconds_; }
  double build_seconds() const { return context_.build_seconds(); }

  /// Sends a copy through every stage, with no kernel, and waits for it.
  void prime(const Copy& scratch);
  /// Queues one call on the whole case. The device must be idle, and the caller does the waiting.
  void submit();
  /// Queues the same bytes, in whole buffers, with no kernel and no order between the two directions. That
  /// leaves nonsense in the buffers that contenders write.
  void submit_copies_alone();

 private:
  struct SetUp {
    std::shared_ptr<const Case> problem;
    std::unique_ptr<Instance> instance;
  };
  struct Step {
    Instance* instance = nullptr;
    std::vector<View> resident;
    std::vector<View> host;
    std::unique_ptr<Event> uploaded;
    std::unique_ptr<Event> computed;
  };

  Instance& instance_for(const Contender& contender, const Case& whole, const Part& part);
  void upload(const Step& step);

  Partition partition_;
  std::vector<View> resident_;
  std::vector<View> host_;
  std::unique_ptr<Queue> uploads_;
  std::unique_ptr<Queue> kernels_;
  std::unique_ptr<Queue> downloads_;
  Context context_;
  std::map<Index, SetUp> set_ups_;  ///< By a part's items.
  std::vector<Step> steps_;
  double setup_seconds_ = 0;
};

}  // namespace fairspeed

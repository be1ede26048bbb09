// The modes that copy nothing: the data is in the device's own memory before the clock starts.
#pragma once

#include "common/transfer/mode.hpp"

namespace fairspeed {

class OnHost final : public Mode {
 public:
  explicit OnHost(const Route& route) : route_(route) {}

  const BufferSet& host() const override { return route_.resident; }
  void perform(bool /*phases*/) override { route_.caller.call(); }

 private:
  const Route& route_;
};

class Resident final : public Mode {
 public:
  Resident(const Route& route, BufferSet host);

  const BufferSet& host() const override { return host_; }
  bool uses_host() const override { return false; }
  void perform(bool phases) override;
  std::optional<Phases> take_phases() override;
  void fetch() override;

 private:
  const Route& route_;
  BufferSet host_;
};

}  // namespace fairspeed

// The `overlapped` mode: while one part of a case is computed, the next is uploaded and the last downloaded.
#pragma once

#include "common/transfer/mode.hpp"
#include "common/transfer/stages.hpp"

namespace fairspeed {

class Overlapped final : public Mode {
 public:
  /// Starts with the most parts that are worth a copy each.
  Overlapped(const Route& route, BufferSet host);

  const BufferSet& host() const override { return host_; }
  void tune(FunctionRef<double()> usual_seconds) override;
  void prepare() override;
  void prime() override;
  void perform(bool phases) override;
  void describe(Measurement& row) const override;
  void follow_up(Measurement& row) override;

 private:
  std::unique_ptr<Stages> cut_into(Index parts) const;

  const Route& route_;
  BufferSet host_;
  std::unique_ptr<Stages> stages_;
};

}  // namespace fairspeed

// The modes that upload, call and download, one after another.
#pragma once

#include "common/transfer/mode.hpp"
#include "common/transfer/staging.hpp"

namespace fairspeed {

class Copied : public Mode {
 public:
  Copied(const Route& route, BufferSet host) : route_(route), host_(std::move(host)) {}

  const BufferSet& host() const override { return host_; }
  void perform(bool phases) override;
  std::optional<Phases> take_phases() override;

 protected:
  virtual void upload();
  virtual void download(const BufferSet& answer);

  const Route& route_;
  BufferSet host_;
};

class Pinned final : public Copied {
 public:
  using Copied::Copied;
  void prime() override;
};

class Pageable final : public Copied {
 public:
  using Copied::Copied;
  void prime() override;
};

/// Ordinary memory, moved by several threads through pinned chunks.
class Staged final : public Copied {
 public:
  Staged(const Route& route, BufferSet host);
  void prepare() override;
  void prime() override;

 private:
  void upload() override;
  void download(const BufferSet& answer) override;

  Stager& stager_;
};

}  // namespace fairspeed

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/core/values.hpp"

namespace fairspeed {

/// What a workload's `parameters()` declares its members on. A member's initial value is the default.
class Parameters {
 public:
  void integer(std::string name, Index& member, Index min, Index max, std::string help);
  void real(std::string name, double& member, double min, double max, std::string help);
  void choice(std::string name, std::string& member, std::vector<std::string> choices, std::string help);

  const std::vector<ParamSpec>& specs() const { return specs_; }
  /// The members as they are now.
  Params values() const;
  /// Checks the values and stores them in the members. Throws InputError.
  void assign(const Params& values);
  /// Throws InputError if input files moved a member past its limits, or away from one of `settings`.
  void check_loaded(const Params& settings) const;

 private:
  std::vector<ParamSpec> specs_;
  std::vector<std::variant<Index*, double*, std::string*>> members_;
};

}  // namespace fairspeed

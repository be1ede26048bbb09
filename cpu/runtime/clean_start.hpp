// A numerical library reads its variables once, as it starts, and so does its OpenMP runtime. Built-in
// contenders start theirs with those variables hidden. What the user's own code has loaded keeps them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/contender.hpp"
#include "common/core/environment.hpp"
#include "common/core/shared_library.hpp"

namespace fairspeed::cpu {

/// The libraries that the user's code had loaded when this was made. Those that load while it lives are ours.
class LoadedEarlier {
 public:
  /// Also starts the OpenMP runtimes among them, so that they have read the user's variables.
  LoadedEarlier();
  LoadedEarlier(const LoadedEarlier&) = delete;
  LoadedEarlier& operator=(const LoadedEarlier&) = delete;
  ~LoadedEarlier();

  /// Whether the library that holds this function was there. False for null.
  bool holds(const void* function) const;

 private:
  std::vector<std::string> paths_ = loaded_libraries();
};

/// The path of the library that holds a function.
std::string library_of(const void* function);

/// A warning for the library `name`, if it shares its OpenMP runtime with the user's code and variables slow
/// that.
std::optional<Warning> shared_openmp_warning(const std::string& name, const SharedLibrary& library,
                                             const LoadedEarlier& earlier);

/// A warning if any of `variables` is set, which the library `name` had read before they could be hidden.
std::optional<Warning> held_back_warning(const std::string& name, const std::vector<std::string>& variables);

}  // namespace fairspeed::cpu

// How an option is declared. The command line, Python's keywords and a plan's keys all follow from that.
#pragma once

#include <limits>
#include <string_view>

#include "common/core/record.hpp"

namespace fairspeed {

/// Where an option can be given.
enum Takers : unsigned {
  kRunCommand = 1,
  kPython = 2,
  kPlan = 4,
  kBench = 8,
  kTransferCommand = 16,
  kMachineCommand = 32,
  kListCommand = 64,

  kEveryRun = kRunCommand | kPython | kPlan,
  kEveryRace = kEveryRun | kBench,
  kEveryDevice = kEveryRace | kTransferCommand | kMachineCommand,
};

struct Option {
  std::string_view flag;   ///< Without dashes for the positional arguments.
  std::string_view value;  ///< What the help shows after the flag.
  std::string_view help;
  unsigned takers = kEveryRun;
  std::string_view keyword;  ///< Python's, where it is not the field's name.
  bool choice = false;       ///< `value` lists all that is allowed, as "cold|warm".
  bool repeated = false;     ///< A list is given an entry at a time, not with commas.
  bool path = false;
  bool picks_device = false;  ///< Of the kind that has the field's name.
  double least = 0;           ///< A real number must be above it.
  double most = std::numeric_limits<int>::max();

  /// In a file, every option is optional.
  constexpr operator unsigned() const { return kOptional; }
};

}  // namespace fairspeed

/// A field of a record, with the members of its `Option`.
#define FAIRSPEED_OPTION(Type, name, ...) FAIRSPEED_FIELD(Type, name, ::fairspeed::Option{__VA_ARGS__})

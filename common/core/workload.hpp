// A workload as the harness sees it. C++ authors write the typed form in typed_workload.hpp instead.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "common/core/buffer.hpp"
#include "common/core/random.hpp"
#include "common/core/record.hpp"
#include "common/core/values.hpp"

namespace fairspeed {

/// What one run must do, however it is implemented. Doubles, so that no count overflows.
struct Work {
  FAIRSPEED_RECORD(Work);
  FAIRSPEED_FIELD(double, items, kRequired) = 0;
  FAIRSPEED_FIELD(double, flops, kRequired) = 0;
  /// The least traffic to and from memory that any contender needs.
  FAIRSPEED_FIELD(double, bytes, kRequired) = 0;

  // Where they matter, these let a row's limit be named. Each is the least that any contender needs.
  /// Exponentials, logarithms, sines and cosines.
  FAIRSPEED_FIELD(double, transcendentals, kOptional) = 0;
  FAIRSPEED_FIELD(double, roots, kOptional) = 0;  ///< Square roots, and their reciprocals.
  /// Of 64-byte lines, in no order that a prefetcher could follow.
  FAIRSPEED_FIELD(double, random_reads, kOptional) = 0;
  /// The size of what those reads range over.
  FAIRSPEED_FIELD(double, random_bytes, kOptional) = 0;
  /// Points at which the work must wait for what came before.
  FAIRSPEED_FIELD(double, barriers, kOptional) = 0;

  // What crosses the link to a GPU. The harness fills these in from the buffers.
  FAIRSPEED_FIELD(std::optional<double>, upload_bytes, kOptional);    ///< On every call.
  FAIRSPEED_FIELD(std::optional<double>, download_bytes, kOptional);  ///< On every call.
  FAIRSPEED_FIELD(std::optional<double>, constant_bytes, kOptional);  ///< Once.
};

/// Which count of `Work` a workload's rate is made from.
enum class RateOf { items, flops, bytes };

/// A verifier's finding. An exact verifier counts wrong elements, with a tolerance of 0.
struct Check {
  double error = 0;
  double tolerance = 0;
  std::string detail;  ///< Where and how the answer is wrong; read only when the check fails.

  /// False for a NaN error too.
  bool passed() const { return error <= tolerance; }
};

/// A workload with values for its parameters. Immutable; all of its views are in host memory.
class Case {
 public:
  virtual ~Case() = default;

  virtual Params params() const = 0;
  virtual std::vector<BufferSpec> buffers() const = 0;
  /// The arithmetic that the problem is posed in: "f32", "f64", "u32".
  virtual std::string arithmetic() const = 0;
  /// The element type, where a parameter chooses it.
  virtual std::optional<DType> element() const { return std::nullopt; }
  /// Fills every buffer that is not an output.
  virtual void generate(Views views, const Random& random) const = 0;
  /// Fills the input and inout buffers with other data that suits the constants in `views`. False if the
  /// workload has no way of its own to do so.
  virtual bool vary(Views /*views*/, const Random& /*random*/) const { return false; }
  /// `views` holds the generated data, and no outputs.
  virtual Work work(Views views) const = 0;
  /// `before` holds the generated data, and no outputs; `after` holds every buffer as a run left it.
  virtual Check verify(Views before, Views after) const = 0;
  /// The same for a contender that declares another arithmetic. By default it earns no looser bound.
  virtual Check verify_in(std::string_view /*arithmetic*/, Views before, Views after) const {
    return verify(before, after);
  }

  /// Adds files for people, such as a picture, to the folder of `--save`. Throws InputError.
  virtual void save(Views /*after*/, const std::filesystem::path& /*folder*/) const {}

  /// How many independent items the case can be cut into; 0 if it cannot be sliced.
  virtual Index slice_items() const = 0;
  /// The smaller case of `items` of them. Each of its buffers is either whole or has a shorter first axis.
  virtual std::shared_ptr<const Case> slice(Index items) const = 0;

  /// How many items the case splits into, where any run of them is a case of its own whose answer is that
  /// part of the whole answer; 0 if there are none. A slice promises less: only to cost in proportion.
  virtual Index split_items() const { return 0; }
  /// The case of `items` of them. A buffer is either an input that all share, or has rows for each item.
  virtual std::shared_ptr<const Case> split(Index /*items*/) const { return nullptr; }

  /// The typed workload behind this case, or null if it is not of that type.
  virtual const void* typed(const std::type_info& /*type*/) const { return nullptr; }
};

/// Each case of a preset is a list of settings, such as "n=2^20 batch=64".
struct Presets {
  std::vector<std::string> quick;
  std::vector<std::string> standard;
};

/// What a case is made from.
struct CaseRequest {
  Params preset;    ///< Values that an input file may override.
  Params settings;  ///< Values that the user chose. An input file that contradicts one is an error.
  std::vector<std::filesystem::path> files;
};

struct Workload {
  std::string name;
  std::string summary;
  std::string unit;  ///< "FLOP/s", "keys/s"
  RateOf rate_of = RateOf::items;
  std::string input_help;  ///< What `--input` takes; empty if nothing.
  bool core = false;
  std::vector<ParamSpec> params;
  Presets presets;
  /// Throws InputError. Allocates none of the case's buffers.
  std::function<std::shared_ptr<const Case>(const CaseRequest&)> make_case;

  /// Null when there is no such parameter.
  const ParamSpec* param(std::string_view param_name) const;
  /// Reads space-separated settings with one value each. Throws InputError.
  Params parse(std::string_view settings) const;
};

}  // namespace fairspeed

// Command-line options. CLI11 stays behind this header, because it is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/run/request.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace fairspeed::cli {

/// The words that follow a program's or a subcommand's name.
using Arguments = std::vector<std::string>;

class Options {
 public:
  /// Starts with the declared options that `taker`, one of `Takers`, takes.
  Options(const std::string& program, const std::string& description, unsigned taker = 0);
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options();

  // For the options of one command alone.
  void flag(const std::string& name, bool& target, const std::string& help);
  void value(const std::string& name, const std::string& placeholder, const std::string& help,
             std::string& target);
  /// All the positional arguments.
  void list(const std::string& name, const std::string& help, std::vector<std::string>& target);

  /// Returns false after printing the help. Throws InputError.
  bool parse(const Arguments& arguments);
  /// After `parse`: what the declared options ask for.
  const Request& request() const { return request_; }
  std::string help() const;

 private:
  std::unique_ptr<CLI::App> app_;
  GivenOptions given_;
  Request request_;
};

/// Calls a program's body, and turns what it throws into one line and an exit status.
int guarded(const std::function<int()>& body);

}  // namespace fairspeed::cli

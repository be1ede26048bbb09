#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/cli/commands.hpp"
#include "common/core/error.hpp"
#include "common/results/provenance.hpp"

namespace fairspeed::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view summary;
  int (*call)(const Arguments&) = nullptr;  ///< Null for those of the Python package.
};

constexpr auto kCommands = std::to_array<Command>({
    {"run", "Verify and time contenders, and print the speedups", run},
    {"programs", "Measure a CPU program against a GPU program, as they are"},
    {"list", "List workloads, their parameters and their contenders", list},
    {"machine", "Describe this machine and measure its roofs", machine},
    {"transfer", "Measure every way of copying to and from the GPU", transfer},
    {"submit", "Run a plan of many cases, here or on a Slurm cluster"},
    {"show", "Print results files", show},
    {"new", "Write a working kernel pair to start from", scaffold},
    {"plot", "Draw figures from results files"},
    {"report", "Write an HTML page, LaTeX tables and a methods paragraph"},
    {"export", "Convert a results file to CSV, LaTeX, Markdown or Google Benchmark JSON"},
    {"advise", "Say from which size, on which link and at what cost the GPU is worth it"},
    {"claims", "Put published speedups to the test"},
    {"compare", "Find what changed between two results files"},
    {"reproduce", "Run a results file's experiment again, and say what held"},
    {"import", "Turn a CSV of times, or Google Benchmark or nvbench JSON, into a results file"},
});

void print_help() {
  fmt::print(
      "fairspeed tells you how much faster a GPU really is.\n\nUsage: fairspeed COMMAND [OPTIONS]\n\n");
  for (const Command& command : kCommands) fmt::print("  {:<11}{}\n", command.name, command.summary);
  fmt::print("\nEach command has --help. fairspeed --version prints the version.\n");
}

int dispatch(const Arguments& words) {
  if (words.empty()) throw InputError("name a command, such as run; see fairspeed --help");
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_help();
    return 0;
  }
  if (name == "--version") {
    fmt::print("fairspeed {}\n", build_facts()["version"]);
    return 0;
  }
  const auto* const command = std::ranges::find(kCommands, name, &Command::name);
  if (command == kCommands.end())
    throw InputError("there is no command '" + name + "'; see fairspeed --help");
  return command->call != nullptr ? command->call({words.begin() + 1, words.end()}) : analysis(words);
}

}  // namespace
}  // namespace fairspeed::cli

int main(int argc, char** argv) {
  using namespace fairspeed::cli;
  return guarded([&] { return dispatch({argv + 1, argv + argc}); });
}

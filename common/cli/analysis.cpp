// The hand-over to the Python package.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "common/cli/commands.hpp"
#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/results/provenance.hpp"

namespace fairspeed::cli {
namespace {

/// The one that the package was built for, unless that is not on this machine, as in a bundle.
std::string interpreter() {
  if (const char* chosen = std::getenv("FAIRSPEED_PYTHON")) return chosen;
  const std::string built_for = build_facts()["python"];
  return access(built_for.c_str(), X_OK) == 0 ? built_for : "python3";
}

}  // namespace

int analysis(const Arguments& arguments) {
  const std::filesystem::path root = installation_root();
  if (std::getenv("FAIRSPEED_PYTHON") == nullptr && !std::filesystem::exists(root / "python" / "fairspeed")) {
    throw InputError(arguments.front() +
                     " needs the Python package, and this build has none; see docs/install.md");
  }
  const char* const others = std::getenv("PYTHONPATH");
  setenv("PYTHONPATH",
         ((root / "python").string() + (others != nullptr ? ":" + std::string(others) : "")).c_str(), 1);
  setenv("FAIRSPEED_PROGRAM", (root / "bin" / "fairspeed").c_str(), 1);

  // Names and texts are UTF-8 in any locale, as they are for this program.
  Arguments words{interpreter(), "-P", "-X", "utf8", "-m", "fairspeed.cli"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  std::fflush(stdout);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ)) {
    throw InputError(
        fmt::format("cannot start {}: {}; set FAIRSPEED_PYTHON", words[0], std::strerror(error)));
  }
  std::signal(SIGINT, SIG_IGN);  // Python answers Ctrl-C.
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace fairspeed::cli

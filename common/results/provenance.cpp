#include "common/results/provenance.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <stdexcept>

#include "common/core/environment.hpp"
#include "common/core/installation.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

constexpr std::string_view kLibraryPrefix = "library ";

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::map<std::string, std::string> build_facts() {
  const std::filesystem::path path = data_directory() / "build.txt";
  std::ifstream file(path);
  if (!file) throw std::runtime_error("the installation lacks " + path.string());
  std::map<std::string, std::string> facts;
  for (std::string line; std::getline(file, line);) {
    const std::size_t equals = line.find('=');
    facts[line.substr(0, equals)] = trim(std::string_view(line).substr(equals + 1));
  }
  return facts;
}

Provenance current_provenance(const Experiment& experiment, std::string command) {
  std::map<std::string, std::string> facts = build_facts();
  Provenance provenance{.version = facts["version"],
                        .commit = facts["commit"],
                        .dirty = facts["dirty"] == "1",
                        .command = std::move(command),
                        .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                        .seed = experiment.seed,
                        .build_type = facts["build type"],
                        .experiment = experiment};
  provenance.environment = steering_variables();
  for (const std::string language : {"c++", "cuda"}) {
    if (facts.contains(language))
      provenance.compilers[language] = {facts[language], facts[language + " flags"]};
  }
  for (const auto& [name, value] : facts) {
    if (name.starts_with(kLibraryPrefix)) provenance.libraries[name.substr(kLibraryPrefix.size())] = value;
  }
  return provenance;
}

std::string shell_command(std::span<const std::string> words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

}  // namespace fairspeed

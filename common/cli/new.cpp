#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "common/cli/commands.hpp"
#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/core/registry.hpp"
#include "common/results/provenance.hpp"
#include "common/results/whole_files.hpp"

namespace fairspeed::cli {
namespace {

namespace fs = std::filesystem;

/// Where each template goes.
using Files = std::vector<std::pair<std::string, fs::path>>;

void check_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, plain)) {
    throw InputError(
        fmt::format("'{}' must start with a letter, and hold only letters, digits, '_' and '-'", name));
  }
  const Registry registry = Registry::with_builtins();
  if (std::ranges::count(registry.workloads(), name, &Workload::name) > 0) {
    throw InputError(
        fmt::format("'{}' is a workload already; to add a contender to it, see docs/plugins.md", name));
  }
}

Files in_tree(const std::string& name, fs::path tree) {
  if (tree.empty() && fs::exists(installation_root() / "CMakeCache.txt")) tree = build_facts()["source"];
  if (tree.empty() || !fs::exists(tree / "common" / "core")) {
    throw InputError("there is no checkout of fairspeed to write into; give --dir for a project of its own");
  }
  for (const char* top : {"workloads", "cpu", "gpu"}) {
    if (fs::exists(tree / top / name))
      throw InputError((tree / top / name).string() + " exists; choose another name");
  }
  return {{"workload.hpp", tree / "workloads" / name / (name + ".hpp")},
          {"cpu.cpp", tree / "cpu" / name / "contenders.cpp"},
          {"cuda.cu", tree / "gpu" / name / "tuned.cu"}};
}

Files in_project(const fs::path& folder) {
  Files files;
  for (const char* file : {"workload.hpp", "cpu.cpp", "cuda.cu", "CMakeLists.txt"}) {
    if (fs::exists(folder / file))
      throw InputError((folder / file).string() + " exists; choose another --dir");
    files.emplace_back(file, folder / file);
  }
  return files;
}

std::string fill(const std::string& file, const std::map<std::string, std::string>& values) {
  std::ifstream source(data_directory() / "templates" / (file + ".in"));
  if (!source) throw std::runtime_error("the installation lacks the template " + file);
  std::string text;
  std::string piece;
  // Every second piece lies between two at signs.
  for (bool key = false; std::getline(source, piece, '@'); key = !key) text += key ? values.at(piece) : piece;
  return text;
}

}  // namespace

int scaffold(const Arguments& arguments) {
  std::string name;
  std::string folder;
  std::string tree;
  Options options("fairspeed new", "Writes a working workload, with CPU and CUDA contenders, to start from.");
  options.value("NAME", "", "The workload's name", name);
  options.value("--dir", "DIR", "Write a CMake project of its own, which builds a plugin", folder);
  options.value("--tree", "DIR", "Write into this checkout (default: the one that fairspeed was built from)",
                tree);
  if (!options.parse(arguments)) return 0;
  if (name.empty()) throw InputError("new needs a name, as in: fairspeed new blur");
  if (!folder.empty() && !tree.empty()) throw InputError("--dir and --tree exclude each other");
  check_name(name);

  std::string identifier = name;
  std::ranges::replace(identifier, '-', '_');
  const Files files = folder.empty() ? in_tree(name, tree) : in_project(folder);
  const std::map<std::string, std::string> values{
      {"NAME", name},
      {"IDENTIFIER", identifier},
      {"HEADER", folder.empty() ? fmt::format("workloads/{0}/{0}.hpp", name) : "workload.hpp"},
      {"ROOT", installation_root()}};
  std::map<std::string, std::string> texts;
  std::vector<FileContents> contents;
  for (const auto& [file, path] : files) contents.push_back({path, {texts[file] = fill(file, values)}});
  write_files(contents);
  for (const auto& [file, path] : files) fmt::print("wrote {}\n", path.string());

  const fs::path build = fs::path(folder) / "build";
  const std::vector<Arguments> next =
      folder.empty()
          ? std::vector<Arguments>{{"scripts/fairspeed", "run", name}}
          : std::vector<Arguments>{{"cmake", "-S", folder, "-B", build},
                                   {"cmake", "--build", build},
                                   {"fairspeed", "run", name, "--plugin", build / ("lib" + name + ".so")}};
  fmt::print("\nNext:\n");
  for (const Arguments& command : next) fmt::print("  {}\n", shell_command(command));
  return 0;
}

}  // namespace fairspeed::cli

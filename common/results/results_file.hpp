// Reading and writing the results file, which docs/results-format.md describes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/results/results.hpp"

namespace fairspeed {

/// The newest format that this version reads, and the one that it writes.
inline constexpr int kResultsFormat = 1;

/// A field from a later version, or of the user's own.
struct UnknownField {
  std::string owner;  ///< The JSON pointer to its object.
  std::string name;
  std::string value;  ///< As JSON.
};

/// They find their rows by position, so rows may only be appended between reading and writing.
using UnknownFields = std::vector<UnknownField>;

/// Keeps the stored speedups as they are, and adds the cases in the file's journal. Throws InputError.
Results read_results(const std::filesystem::path& path, UnknownFields* unknown = nullptr);

/// Replaces the file atomically, creating its folders. Throws InputError, and then the old file is intact.
void write_results(const std::filesystem::path& path, const Results& results,
                   const UnknownFields& unknown = {});

/// Indented JSON that ends with a newline.
std::string to_json_text(const Results& results, const UnknownFields& unknown = {});
std::string to_json_text(const Machine& machine);

/// Throws InputError with a message that starts with `source_name`.
Results parse_results(std::string_view text, std::string_view source_name, UnknownFields* unknown = nullptr);

}  // namespace fairspeed

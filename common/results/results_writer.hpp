// The one writer that a results file has at a time.
#pragma once

#include <filesystem>
#include <optional>

#include "common/results/results_file.hpp"

namespace fairspeed {

/// Holds a lock on the file's journal while it lives. Its functions throw InputError, and then the file and
/// its journal still hold what they held.
class ResultsWriter {
 public:
  /// What to do with a file that is there and not empty.
  enum class Existing { refuse, replace, resume };

  /// Refuses a place that is unwritable, or that another writer holds. Leaves the file as it is.
  ResultsWriter(std::filesystem::path path, Existing existing);
  ResultsWriter(const ResultsWriter&) = delete;
  ResultsWriter& operator=(const ResultsWriter&) = delete;
  /// Moves the journal's cases into the file, if that can be written.
  ~ResultsWriter();

  /// Replaces the file.
  void write(const Results& results, const UnknownFields& unknown);
  /// The same, with the unknown fields of a file that is resumed.
  void write(const Results& results) { write(results, unknown_); }

  /// Appends a case to what was written, and returns once it is on disk. Over a whole run, the bytes written
  /// are in proportion to the cases.
  void add(Results one_case);

 private:
  void lock();
  void unlock();
  void write_whole();

  std::filesystem::path path_;
  std::filesystem::path journal_path_;
  int journal_ = -1;
  std::optional<Results> results_;
  UnknownFields unknown_;
  std::size_t journal_rows_ = 0;
};

}  // namespace fairspeed

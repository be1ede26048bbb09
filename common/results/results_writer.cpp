#include "common/results/results_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/results/journal.hpp"
#include "common/results/whole_files.hpp"

namespace fairspeed {
namespace {

// The file is rewritten once its journal would hold more than one row in this many. Its sizes then form a
// geometric series, and the file alone still has most of the cases.
constexpr std::size_t kRowsPerJournalRow = 5;

void check_written(bool succeeded, const std::filesystem::path& path) {
  if (succeeded) return;
  const char* const why = std::strerror(errno);
  throw InputError(fmt::format("cannot write {}: {}", one_line(path.string()), why));
}

}  // namespace

ResultsWriter::ResultsWriter(std::filesystem::path path, Existing existing) : path_(std::move(path)) {
  check_writable(path_);
  journal_path_ = journal_path(path_);
  lock();
  try {
    if (existing == Existing::replace || !exists(path_) || is_empty(path_)) return;
    if (existing == Existing::refuse)
      throw InputError(one_line(path_.string()) + " exists; choose another name");
    read_results(path_, &unknown_);
  } catch (...) {
    unlock();
    throw;
  }
}

ResultsWriter::~ResultsWriter() {
  try {
    if (journal_rows_ > 0) write_whole();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the journal stays, with those cases.
  }
  unlock();
}

void ResultsWriter::lock() {
  while (true) {
    journal_ = open(journal_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    check_written(journal_ >= 0, journal_path_);
    // Other errors come from a file system without locks, which must still take results.
    if (flock(journal_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(journal_);
      throw InputError(fmt::format("another run is writing {}; wait for it, or choose another name",
                                   one_line(path_.string())));
    }
    // The last writer may have removed the journal between our opening and locking it.
    struct stat status{};
    if (fstat(journal_, &status) != 0 || status.st_nlink > 0) return;
    close(journal_);
  }
}

void ResultsWriter::unlock() {
  if (lseek(journal_, 0, SEEK_END) == 0) unlink(journal_path_.c_str());
  close(journal_);
}

void ResultsWriter::write(const Results& results, const UnknownFields& unknown) {
  results_ = results;
  unknown_ = unknown;
  write_whole();
}

void ResultsWriter::write_whole() {
  write_results(path_, results_.value(), unknown_);
  journal_rows_ = 0;
  check_written(ftruncate(journal_, 0) == 0, journal_path_);
}

void ResultsWriter::add(Results one_case) {
  if (!results_) return write(one_case);
  const std::string line = journal_line(one_case);
  journal_rows_ += one_case.measurements.size();
  add_case_results(*results_, std::move(one_case));
  if (results_->provenance.complete || journal_rows_ * kRowsPerJournalRow > results_->measurements.size()) {
    return write_whole();
  }
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::write(journal_, rest.data(), rest.size());
    check_written(count > 0, journal_path_);
    rest.remove_prefix(count);
  }
  check_written(fdatasync(journal_) == 0, journal_path_);
}

}  // namespace fairspeed

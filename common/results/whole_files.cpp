#include "common/results/whole_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <list>
#include <memory>
#include <random>
#include <system_error>

#include "common/core/error.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const fs::path& path, std::string_view why) {
  throw InputError(fmt::format("cannot write {}: {}", one_line(path.string()), why));
}

/// A new file beside its target, which is removed unless it takes the target's place.
class Replacement {
 public:
  explicit Replacement(fs::path name) : name_(std::move(name)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(draft_.c_str()); }

  void write(const std::vector<std::string_view>& pieces) try {
    find_target();
    const fs::path draft =
        target_.parent_path() / fmt::format(".fairspeed-{:08x}.tmp", std::random_device()());
    const std::unique_ptr<std::FILE, Close> file(std::fopen(draft.c_str(), "wbxe"));
    require(file != nullptr);
    draft_ = draft;
    for (const std::string_view piece : pieces) {
      require(piece.empty() || std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size());
    }
    require(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
  } catch (const std::system_error& error) {
    refuse_to_write(name_, error.code().message());
  }

  void commit() try {
    // Some file systems have no permissions to keep.
    std::error_code ignored;
    if (fs::exists(target_)) fs::permissions(draft_, fs::status(target_).permissions(), ignored);
    fs::rename(draft_, target_);
  } catch (const std::system_error& error) {
    refuse_to_write(name_, error.code().message());
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static void require(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category());
  }

  /// The file behind any links, with its folders made. A rename would replace a device or a read-only file,
  /// so those are refused here.
  void find_target() {
    if (name_.empty()) throw InputError("the name of the results file is empty");
    if (!name_.has_filename() || fs::is_directory(name_))
      refuse_to_write(name_, "it is a folder; name a file in it");
    if (fs::exists(name_)) {
      if (!fs::is_regular_file(name_)) refuse_to_write(name_, "it is not a regular file");
      require(access(name_.c_str(), W_OK) == 0);
    }
    target_ = fs::weakly_canonical(fs::absolute(name_));
    fs::create_directories(target_.parent_path());
  }

  fs::path name_;  ///< As the user gave it.
  fs::path target_;
  fs::path draft_;
};

}  // namespace

void write_files(const std::vector<FileContents>& files) {
  std::list<Replacement> replacements;
  for (const FileContents& file : files) replacements.emplace_back(file.path).write(file.pieces);
  for (Replacement& replacement : replacements) replacement.commit();
}

// Writing a byte also finds a disk that is already full.
void check_writable(const fs::path& path) { Replacement(path).write({"\n"}); }

}  // namespace fairspeed

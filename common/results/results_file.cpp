#include "common/results/results_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/core/unpack.hpp"

namespace fairspeed {
namespace {

namespace fs = std::filesystem;

constexpr Index kLargestMib = 1024;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

[[noreturn]] void refuse(std::string_view action, const fs::path& path, std::string_view why) {
  throw InputError(fmt::format("cannot {} {}: {}", action, one_line(path.string()), why));
}

/// A new file beside its target, which is removed unless it takes the target's place.
class Replacement {
 public:
  explicit Replacement(fs::path target)
      : target_(std::move(target)),
        path_(target_.parent_path() / fmt::format(".fairspeed-{:08x}.tmp", std::random_device()())),
        file_(std::fopen(path_.c_str(), "wbxe")) {
    check(file_ != nullptr);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(path_.c_str()); }

  void write(std::string_view text) {
    check(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
    check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
  }

  void commit() {
    // Some file systems have no permissions to keep.
    std::error_code ignored;
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions(), ignored);
    fs::rename(path_, target_);
  }

 private:
  fs::path target_;
  fs::path path_;
  File file_;
};

/// The file behind any links, with its folders made. A rename would replace a device or a read-only file, so
/// those are refused here.
fs::path prepared_target(const fs::path& path) {
  if (path.empty()) throw InputError("the name of the results file is empty");
  if (!path.has_filename() || fs::is_directory(path))
    refuse("write", path, "it is a folder; name a file in it");
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path)) refuse("write", path, "it is not a regular file");
    check(access(path.c_str(), W_OK) == 0);
  }
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  fs::create_directories(target.parent_path());
  return target;
}

void write_beside(const fs::path& path, std::string_view text, bool replace) {
  try {
    Replacement replacement(prepared_target(path));
    replacement.write(text);
    if (replace) replacement.commit();
  } catch (const std::system_error& error) {
    refuse("write", path, error.code().message());
  }
}

std::string read_text(const fs::path& path) {
  if (fs::is_directory(path)) refuse("read", path, "it is a folder; name a results file in it");
  try {
    return read_unpacked(path, {".json"}, kLargestMib);
  } catch (const InputError& cause) {
    refuse("read", path, cause.what());
  }
}

}  // namespace

Results read_results(const fs::path& path) {
  try {
    return parse_results(read_text(path), path.string());
  } catch (const std::system_error& error) {
    refuse("read", path, error.code().message());
  }
}

void write_results(const fs::path& path, const Results& results) {
  write_beside(path, to_json_text(results), true);
}

// Writing a byte also finds a disk that is already full.
void check_writable(const fs::path& path) { write_beside(path, "\n", false); }

}  // namespace fairspeed

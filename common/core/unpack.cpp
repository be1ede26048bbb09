#include "common/core/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <cstring>

#include "common/core/error.hpp"
#include "common/core/function_ref.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

/// libarchive gives names in the thread's locale, and none where that cannot spell them.
class Utf8Names {
 public:
  Utf8Names() = default;
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }
  locale_t before_ = uselocale(utf8());
};

std::string past_limit(Index mib) {
  return mib % 1024 == 0 ? fmt::format("past the limit of {} GiB", mib / 1024)
                         : fmt::format("past the limit of {} MiB", mib);
}

/// How well an archive's file fits a reader, rising.
enum class Fit { hidden, other, ending, main_matrix };

Fit fit_of(const std::filesystem::path& member, const std::vector<std::string>& endings) {
  // macOS adds a "._NAME" for each file.
  if (member.filename().string().starts_with('.')) return Fit::hidden;
  std::string name = member.filename();
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::ranges::none_of(endings, [&](const std::string& one) { return name.ends_with(one); }))
    return Fit::other;
  // SuiteSparse packs NAME/NAME.mtx with right-hand sides and the like, as NAME/NAME_b.mtx.
  return name.ends_with(".mtx") && member.stem() == member.parent_path().filename() ? Fit::main_matrix
                                                                                    : Fit::ending;
}

/// One pass over a file. Plain bytes count as an archive of one file without a name.
class Unpacker {
 public:
  Unpacker(const std::filesystem::path& path, Index limit_mib)
      : limit_mib_(limit_mib), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw InputError(std::strerror(errno));
    for (const auto support :
         {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_format_tar, archive_read_support_format_zip_streamable,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
    advance();
    // A stream that fails before its first byte passes for an empty one.
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY && is_packed()) {
      throw InputError("unpacks to nothing: it is truncated, damaged or empty");
    }
  }

  bool is_packed() const {
    return is_archive() || gzdirect(file_.get()) == 0 || archive_filter_count(archive_.get()) > 1;
  }

  /// Passes on the bytes of the file that fits best, and returns its name. `restart` voids those so far.
  std::string extract(const std::vector<std::string>& endings, FunctionRef<void()> restart,
                      FunctionRef<void(std::string_view)> append) {
    Fit best = Fit::hidden;
    std::vector<std::string> names;
    for (; entry_ != nullptr; advance()) {
      const char* stored = is_archive() ? archive_entry_pathname(entry_) : nullptr;
      const std::string name = stored == nullptr ? "" : stored;
      const Fit fit = archive_entry_filetype(entry_) == AE_IFREG ? fit_of(name, endings) : Fit::hidden;
      const bool better = fit > best;
      if (better) {
        best = fit;
        names.clear();
        restart();
      }
      if (fit == best && fit != Fit::hidden) names.push_back(one_line(name));
      check_size(unpacked_ + archive_entry_size(entry_));
      for (std::string_view bytes; !(bytes = read()).empty();) {
        if (better) append(bytes);
      }
    }
    // A tar ends before the gzip stream around it, whose checksum comes last.
    for (Index count = 0; gzdirect(file_.get()) == 0 && (count = fill()) > 0;) check_size(unpacked_ += count);
    check(ARCHIVE_OK);

    if (names.size() > 1) throw InputError(why_no_choice(names, best, endings));
    if (names.empty() && is_archive())
      throw InputError("holds only zeros, or is an archive with no file in it");
    return names.empty() ? "" : names[0];
  }

 private:
  static constexpr std::size_t kBlockBytes = 1 << 16;
  static constexpr Index kMostMembers = 10'000;

  static std::string why_no_choice(std::vector<std::string> names, Fit fit,
                                   const std::vector<std::string>& endings) {
    constexpr std::size_t kShown = 6;
    const std::size_t count = names.size();
    if (count > kShown) {
      names.resize(kShown);
      names.emplace_back("...");
    }
    const std::string remedy = fit == Fit::other ? fmt::format("none ends in {}", fmt::join(endings, " or "))
                                                 : "only one is read; unpack the one that you mean";
    return fmt::format("is an archive of {} files ({}), but {}", count, fmt::join(names, ", "), remedy);
  }

  static la_ssize_t supply(archive* /*archive*/, void* self, const void** bytes) {
    *bytes = static_cast<Unpacker*>(self)->input_.data();
    return static_cast<Unpacker*>(self)->fill();
  }

  /// libarchive ignores gzip's checksum, and would read a damaged file as other numbers. So the bytes reach
  /// it through zlib, which passes on unchanged what is not gzip.
  int fill() {
    const int count = gzread(file_.get(), input_.data(), kBlockBytes);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_OK) return count;
    if (fault_.empty()) {
      fault_ = status == Z_ERRNO       ? std::strerror(errno)
               : status == Z_BUF_ERROR ? "is truncated: its gzip data does not end"
                                       : "its gzip data is damaged";
    }
    return -1;
  }

  bool is_archive() const {
    const int format = archive_format(archive_.get());
    return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
  }

  void advance() {
    if (++members_ > kMostMembers + 1) {
      throw InputError(fmt::format("is an archive past the limit of {} files", kMostMembers));
    }
    const int status = archive_read_next_header(archive_.get(), &entry_);
    // A warning is about a name or an owner.
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
    if (status == ARCHIVE_EOF) entry_ = nullptr;
  }

  std::string_view read() {
    const la_ssize_t count = archive_read_data(archive_.get(), output_.data(), kBlockBytes);
    check(count);
    check_size(unpacked_ += count);
    return {output_.data(), static_cast<std::size_t>(count)};
  }

  void check(la_ssize_t status) const {
    if (!fault_.empty()) throw InputError(fault_);
    if (status >= 0) return;
    const char* cause = archive_error_string(archive_.get());
    throw InputError(
        fmt::format("cannot be unpacked: {}", one_line(trim(cause == nullptr ? "it is damaged" : cause))));
  }

  void check_size(Index bytes) const {
    if (bytes <= limit_mib_ << 20) return;
    throw InputError(fmt::format("{} {}", is_packed() ? "unpacks to a size" : "is", past_limit(limit_mib_)));
  }

  Utf8Names names_;
  Index limit_mib_;
  Index unpacked_ = 0;
  Index members_ = 0;
  std::string fault_;
  std::vector<char> input_ = std::vector<char>(kBlockBytes);
  std::vector<char> output_ = std::vector<char>(kBlockBytes);
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
};

void check_scratch(bool succeeded) {
  if (succeeded) return;
  throw InputError(fmt::format("cannot be unpacked into the temporary folder: {}; set TMPDIR to another",
                               std::strerror(errno)));
}

std::shared_ptr<std::FILE> nameless_file() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "fairspeed-XXXXXX";
  errno = error.value();
  check_scratch(!error);
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  check_scratch(descriptor >= 0);
  unlink(name.c_str());
  std::FILE* file = fdopen(descriptor, "wb");
  check_scratch(file != nullptr);
  return {file, [](std::FILE* open) { std::fclose(open); }};
}

}  // namespace

std::string read_unpacked(const std::filesystem::path& path, const std::vector<std::string>& endings,
                          Index limit_mib) {
  std::error_code no_size;
  const auto bytes = static_cast<Index>(std::filesystem::file_size(path, no_size));
  if (!no_size && bytes > limit_mib << 20) throw InputError("is " + past_limit(limit_mib));
  std::string text;
  Unpacker(path, limit_mib)
      .extract(endings, [&] { text.clear(); }, [&](std::string_view more) { text += more; });
  return text;
}

UnpackedFile::UnpackedFile(const std::filesystem::path& path, const std::vector<std::string>& endings,
                           Index limit_mib)
    : path_(path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw InputError("is a folder");
  if (!std::filesystem::is_regular_file(path, error))
    throw InputError(error ? error.message() : "not a regular file");
  Unpacker unpacker(path, limit_mib);
  if (!unpacker.is_packed()) return;

  copy_ = nameless_file();
  member_ = unpacker.extract(
      endings, [&] { copy_ = nameless_file(); },
      [&](std::string_view more) {
        check_scratch(std::fwrite(more.data(), 1, more.size(), copy_.get()) == more.size());
      });
  check_scratch(std::fflush(copy_.get()) == 0);
  path_ = fmt::format("/proc/self/fd/{}", fileno(copy_.get()));
}

}  // namespace fairspeed

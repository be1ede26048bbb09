#include "workloads/readers/image.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <vector>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "common/core/unpack.hpp"
#include "workloads/readers/image_decoder.hpp"

namespace fairspeed {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::unique_ptr<ImageDecoder> decoder_for(std::FILE* file) {
  const int first = std::getc(file);
  const int second = std::getc(file);
  if (std::fseek(file, 0, SEEK_SET) != 0) throw InputError(std::strerror(errno));
  if (first == 0x89 && second == 'P') return png_decoder(file);
  if (first == 0xff && second == 0xd8) return jpeg_decoder(file);
  if (first == 'P' && second >= '1' && second <= '6') return pnm_decoder(file);
  throw InputError(first == EOF ? "is empty" : "is not a PNG, JPEG or PNM image; save it as one of those");
}

/// Calls `use` with a decoder that has read a believable header.
void decode(const std::filesystem::path& path, FunctionRef<void(ImageDecoder&, const ImageHeader&)> use) try {
  const UnpackedFile source(path, {".png", ".jpg", ".jpeg", ".pbm", ".pgm", ".ppm", ".pnm"});
  const Index bytes = source.bytes();
  const std::unique_ptr<std::FILE, Close> file(std::fopen(source.path().c_str(), "rb"));
  if (!file) throw InputError(std::strerror(errno));

  const auto decoder = decoder_for(file.get());
  const ImageHeader header = decoder->read_header();
  for (const Index side : {header.width, header.height}) {
    if (side >= 1 && side <= ImageFile::kLongestSide) continue;
    throw InputError(fmt::format("is {} by {} pixels, but a side must be from 1 to {}", header.width,
                                 header.height, ImageFile::kLongestSide));
  }
  if (bytes < decoder->least_bytes()) {
    throw InputError(fmt::format("is cut short: {} bytes cannot hold {} by {} pixels", bytes, header.width,
                                 header.height));
  }
  use(*decoder, header);
} catch (const InputError& cause) {
  throw InputError(one_line(fmt::format("{}: {}", path.string(), cause.what())));
} catch (const std::bad_alloc&) {
  throw InputError(one_line(fmt::format("{}: has too many pixels to decode in this memory", path.string())));
}

}  // namespace

ImageFile::ImageFile(std::filesystem::path path) : path_(std::move(path)) {
  decode(path_, [&](ImageDecoder& /*decoder*/, const ImageHeader& header) { header_ = header; });
}

void ImageFile::check_pixels() const {
  read_rows([](Index /*y*/, std::span<const std::uint16_t> /*samples*/) {});
}

void ImageFile::read_rows(RowSink sink) const {
  decode(path_, [&](ImageDecoder& decoder, const ImageHeader& header) {
    if (header != header_) throw InputError("changed while it was being read");
    std::vector<std::uint16_t> samples(header.width * header.channels);
    for (Index y = 0; y < header.height; ++y) {
      decoder.read_row(samples);
      sink(y, samples);
    }
  });
}

void ImageFile::read_grey(std::span<float> pixels) const {
  if (std::ssize(pixels) != header_.width * header_.height) {
    throw InputError(one_line(fmt::format("{}: changed while it was being read", path_.string())));
  }
  read_rows([&](Index y, std::span<const std::uint16_t> samples) {
    for (Index x = 0; x < header_.width; ++x) {
      const std::uint16_t* pixel = &samples[x * header_.channels];
      const double grey =
          header_.channels == 1 ? *pixel : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
      pixels[y * header_.width + x] = static_cast<float>(grey / header_.white);
    }
  });
}

}  // namespace fairspeed

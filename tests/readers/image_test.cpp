#include "workloads/readers/image.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <jpeglib.h>
#include <png.h>

#include "common/core/error.hpp"
#include "common/core/random.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;

struct Picture {
  ImageHeader header;
  std::vector<std::uint16_t> samples;

  bool operator==(const Picture&) const = default;
  Index row_size() const { return header.width * header.channels; }
};

Picture random_picture(Index seed, Index channels, int white) {
  const Random random(seed);
  Picture picture{{1 + random.below(-1, 19), 1 + random.below(-2, 11), channels, white}, {}};
  for (Index i = 0; i < picture.row_size() * picture.header.height; ++i)
    picture.samples.push_back(random.below(i, white + 1));
  return picture;
}

Picture picture_of(const std::string& contents) {
  const TemporaryDirectory folder;
  const ImageFile file(folder.write("picture", contents));
  Picture picture{file.header(), {}};
  file.read_rows([&](Index y, std::span<const std::uint16_t> row) {
    EXPECT_EQ(y * picture.row_size(), std::ssize(picture.samples));
    picture.samples.insert(picture.samples.end(), row.begin(), row.end());
  });
  return picture;
}

std::string refusal(const std::string& contents) {
  try {
    picture_of(contents);
    return {};
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string big_endian(int value, int white) {
  return white > 255 ? std::string{static_cast<char>(value >> 8), static_cast<char>(value)}
                     : std::string{static_cast<char>(value)};
}

/// `gap` separates the fields of the header, and samples that are text.
std::string as_pnm(const Picture& picture, bool text, const std::string& gap) {
  const auto [width, height, channels, white] = picture.header;
  std::string file = fmt::format("P{1}{0}{2}{0}{3}{0}{4}{0}", gap, (channels == 1 ? 2 : 3) + (text ? 0 : 3),
                                 width, height, white);
  for (const int value : picture.samples)
    file += text ? std::to_string(value) + gap : big_endian(value, white);
  return file;
}

/// With a palette, the samples are its indices. With `header_only`, the file ends where its pixels begin.
std::string as_png(const Picture& picture, int type, int depth, int interlace, bool header_only = false) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp self, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(self))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, [](png_structp /*self*/) {});
  png_set_IHDR(png, info, picture.header.width, picture.header.height, depth, type, interlace, 0, 0);
  const png_color palette[] = {{1, 2, 3}, {40, 50, 60}};
  const png_byte transparent = 0;
  if (type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, palette, 2);
    png_set_tRNS(png, info, &transparent, 1, nullptr);
  }
  png_write_info(png, info);
  if (header_only) {
    file += "\0\0\0\0IDAT"s;
  } else {
    std::string bytes;
    for (Index i = 0; i < std::ssize(picture.samples); ++i) {
      bytes += big_endian(picture.samples[i], picture.header.white);
      const bool alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 && (i + 1) % picture.header.channels == 0;
      if (alpha) bytes += big_endian(7, picture.header.white);
    }
    std::vector<png_bytep> rows;
    for (Index y = 0; y < picture.header.height; ++y) {
      rows.push_back(reinterpret_cast<png_bytep>(&bytes[y * bytes.size() / picture.header.height]));
    }
    png_set_packing(png);
    png_write_image(png, rows.data());
    png_write_end(png, info);
  }
  png_destroy_write_struct(&png, &info);
  return file;
}

/// Of 21 by 17 pixels, whose samples in channel c are 100 + 30c + x + y.
std::string ramp_as_jpeg(J_COLOR_SPACE space, int channels, bool progressive) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::vector<unsigned char> storage(1 << 16);
  unsigned char* bytes = storage.data();
  unsigned long size = storage.size();
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = 21;
  jpeg.image_height = 17;
  jpeg.input_components = channels;
  jpeg.in_color_space = space;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < 17; ++y) {
    std::vector<JSAMPLE> row;
    for (int i = 0; i < 21 * channels; ++i) row.push_back(100 + 30 * (i % channels) + i / channels + y);
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return {bytes, bytes + size};
}

TEST(Image, ReadsAnyPnmAsItWasWritten) {
  for (Index seed = 0; seed < 24; ++seed) {
    const Picture picture =
        random_picture(seed, seed % 2 == 0 ? 1 : 3, std::array{255, 15, 256, 65535}[seed / 2 % 4]);
    for (const std::string gap : {"\n", " ", "\r\n", "\r", "# 1 2\n"}) {
      EXPECT_EQ(picture_of(as_pnm(picture, true, gap)), picture) << seed;
      EXPECT_EQ(picture_of(as_pnm(picture, false, gap)), picture) << seed;
    }
  }
}

TEST(Image, KeepsAFirstPixelThatLooksLikeALineFeed) {
  EXPECT_THAT(picture_of("P5 2 1 255\r\n#").samples, ElementsAre(10, 35));
  EXPECT_THAT(picture_of("P5 2 1 255\r\n\n#").samples, ElementsAre(10, 35));
}

TEST(Image, ReadsBitmaps) {
  const Picture expected{{9, 2, 1, 1}, {0, 1, 1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1, 1}};
  EXPECT_EQ(picture_of("P1 9 2\n100000011\n0 1 0 0 0 0 0 0 0"), expected);
  EXPECT_EQ(picture_of("P4 9 2\n\x81\x80\x40\x7f"), expected);
}

TEST(Image, ReadsAnyPngAsItWasWritten) {
  for (Index seed = 0; seed < 32; ++seed) {
    const bool colour = (seed & 1) != 0;
    const bool wide = (seed & 2) != 0;
    const int type = (colour ? PNG_COLOR_MASK_COLOR : 0) | ((seed & 4) != 0 ? PNG_COLOR_MASK_ALPHA : 0);
    const Picture picture = random_picture(seed, colour ? 3 : 1, wide ? 65535 : 255);
    EXPECT_EQ(picture_of(as_png(picture, type, wide ? 16 : 8, (seed & 8) != 0)), picture) << seed;
  }
}

TEST(Image, ExpandsPalettesAndNarrowSamples) {
  const Picture two{{2, 1, 1, 1}, {1, 0}};
  EXPECT_THAT(picture_of(as_png(two, PNG_COLOR_TYPE_PALETTE, 4, 0)).samples,
              ElementsAre(40, 50, 60, 1, 2, 3));
  EXPECT_THAT(picture_of(as_png(two, PNG_COLOR_TYPE_GRAY, 1, 0)).samples, ElementsAre(255, 0));
}

TEST(Image, ReadsJpegs) {
  for (const int channels : {1, 3}) {
    for (const bool progressive : {false, true}) {
      const Picture picture =
          picture_of(ramp_as_jpeg(channels == 1 ? JCS_GRAYSCALE : JCS_RGB, channels, progressive));
      ASSERT_EQ(picture.header, (ImageHeader{21, 17, channels, 255}));
      for (int i = 0; i < std::ssize(picture.samples); ++i) {
        const auto expected = 100 + 30 * (i % channels) + i / channels % 21 + i / channels / 21;
        ASSERT_NEAR(picture.samples[i], expected, 3);
      }
    }
  }
}

TEST(Image, TurnsColoursIntoLuma) {
  const TemporaryDirectory folder;
  std::vector<float> grey(4);
  ImageFile(folder.write("colours.ppm", "P3 2 2 9  9 0 0  0 9 0  0 0 9  9 9 9")).read_grey(grey);
  EXPECT_THAT(grey, ElementsAre(FloatEq(0.299), FloatEq(0.587), FloatEq(0.114), 1));
}

TEST(Image, RefusesAFileThatIsCutAnywhere) {
  const Picture picture = random_picture(1, 3, 255);
  for (const std::string& file : {as_pnm(picture, false, "\n"), as_png(picture, PNG_COLOR_TYPE_RGB, 8, 1),
                                  ramp_as_jpeg(JCS_RGB, 3, false), ramp_as_jpeg(JCS_RGB, 3, true)}) {
    for (std::size_t size = 2; size < file.size(); size += 7) {
      ASSERT_THAT(refusal(file.substr(0, size)), HasSubstr("picture: is cut short")) << size;
    }
  }
}

TEST(Image, RefusesAHeaderThatPromisesTooMuch) {
  const Picture huge{{1'000'000, 1'000'000, 1, 255}, {}};
  EXPECT_THAT(refusal(as_pnm(huge, true, " ")), HasSubstr("cannot hold 1000000 by 1000000 pixels"));
  EXPECT_THAT(refusal(as_png(huge, PNG_COLOR_TYPE_GRAY, 8, 1, true)), HasSubstr("cannot hold"));
  std::string jpeg = ramp_as_jpeg(JCS_RGB, 3, true);
  jpeg.replace(jpeg.find("\xff\xc2") + 5, 4, "\xf0\xf0\xf0\xf0");
  EXPECT_THAT(refusal(jpeg), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal("P5 999999999999 999999999999 255\n"), HasSubstr("from 1 to 16777216"));
  EXPECT_THAT(refusal("P5 99999999999999999999 1 255\n"), HasSubstr("the width is too large"));
}

TEST(Image, NamesWhatIsWrong) {
  std::string png = as_png(random_picture(1, 1, 255), PNG_COLOR_TYPE_GRAY, 8, 0);
  png[png.find("IEND") - 5] ^= 1;
  EXPECT_THAT(refusal(png), HasSubstr("damaged PNG: IDAT: CRC error"));
  EXPECT_THAT(refusal(ramp_as_jpeg(JCS_CMYK, 4, false)), HasSubstr("CMYK"));
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("GIF89a"), HasSubstr("not a PNG, JPEG or PNM"));
  EXPECT_THAT(refusal("P2 0 1 9 "), HasSubstr("is 0 by 1 pixels"));
  EXPECT_THAT(refusal("P2 1 1 0 0"), HasSubstr("from 1 to 65535"));
  EXPECT_THAT(refusal("P2 1 2 9 3 10"), HasSubstr("row 2 holds 10"));
  EXPECT_THAT(refusal("P2 1 1 9 0.5"), HasSubstr("a pixel is not a whole number"));
  EXPECT_THAT(refusal("P2 1 1 9 -1"), HasSubstr("a pixel is not a whole number"));
  EXPECT_THAT(refusal("P2 1 1 9 1 2"), HasSubstr("more than its 1 by 1 pixels"));
  const TemporaryDirectory folder;
  EXPECT_THAT([&] { ImageFile(folder / "absent.png"); },
              testing::ThrowsMessage<InputError>(HasSubstr("absent.png: No such file")));
}

}  // namespace
}  // namespace fairspeed::test

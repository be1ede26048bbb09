#include "common/results/results_file.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>
#include <sstream>

#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/results/json.hpp"
#include "common/results/whole_files.hpp"
#include "tests/results/made_up.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {
namespace {

namespace fs = std::filesystem;
using Pointer = Json::json_pointer;
using testing::HasSubstr;

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// This file must never be edited: it stands for the files that users have recorded.
fs::path format_1_file() { return data_directory() / "tests" / "results-format-1.json"; }
Json format_1() { return Json::parse(text_of(format_1_file())); }

/// The message of the InputError, which must be one line; empty if there is none.
std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), testing::Not(HasSubstr("\n")));
    return error.what();
  }
  return "";
}

std::string refusal_of(const std::string& text) {
  return refusal([&] { parse_results(text, "r.json"); });
}

std::string refusal_with(const std::string& pointer, const Json& value) {
  Json json = format_1();
  json[Pointer(pointer)] = value;
  return refusal_of(dump(json));
}

class ResultsFile : public MadeUp {
 protected:
  Results reread() { return parse_results(to_json_text(results), "r.json"); }
  long files() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  TemporaryDirectory folder;
  fs::path path = folder / "r.json";
};

TEST_F(ResultsFile, AFormat1FileOpensWhole) {
  const Json written = Json(read_results(format_1_file())).flatten();
  const Json stored = format_1().flatten();
  ASSERT_GT(stored.size(), 400);
  for (const auto& field : stored.items()) EXPECT_EQ(written.at(field.key()), field.value()) << field.key();
}

TEST_F(ResultsFile, ARoundTripIsExact) {
  results.provenance.seed = 0xfedcba9876543211;
  row("cpu/naive").params = {{"z", Index{1} << 62}, {"a", 2.0}, {"m", "7"}, {"shift", Index{-3}}};
  row("cpu/naive").seconds[0] = 1.0 / 3;
  write_results(path, analysed());
  const Results read = read_results(path);
  EXPECT_EQ(read.provenance.seed, results.provenance.seed);
  EXPECT_EQ(read.measurements[0].params, results.measurements[0].params);
  EXPECT_EQ(read.measurements[0].seconds, results.measurements[0].seconds);
  EXPECT_EQ(to_json_text(read), text_of(path));
  EXPECT_EQ(files(), 1);
}

TEST_F(ResultsFile, PartsTravelOnOneLine) {
  const Experiment experiment{.settings = {"a\nb"}, .threads = {1, 4}, .budget = 0.5, .once = true};
  EXPECT_EQ(Json::parse(dump(experiment)).get<Experiment>(), experiment);
  EXPECT_EQ(dump(experiment).find('\n'), std::string::npos);
  EXPECT_EQ(params_from_json(params_to_json(row("cpu/tuned").params)), row("cpu/tuned").params);
  EXPECT_EQ(Json(row("cpu/tuned")).get<Measurement>().seconds, row("cpu/tuned").seconds);
  EXPECT_EQ(Json::parse(to_json_text(results.machine)).get<Machine>().roofs, results.machine.roofs);
}

TEST_F(ResultsFile, SamplesShareALineAndFailedRowsHaveNoTimes) {
  row("cpu/tuned").seconds = {0.5, 0.25};
  row("cpu/naive").status = Status::wrong;
  EXPECT_THAT(to_json_text(results), HasSubstr("\"seconds\": [0.5,0.25],\n"));
  const Json failed = row("cpu/naive");
  EXPECT_EQ(failed["seconds"], Json::array());
  EXPECT_TRUE(failed["median_seconds"].is_null() && failed["setup_seconds"].is_null());
}

TEST_F(ResultsFile, NaNAndBadUtf8StillMakeAFileThatOpens) {
  results.measurements[0].error = NAN;
  results.measurements[0].work.flops = INFINITY;
  results.measurements[0].params = {{"caf\xe9", "caf\xe9.npy"}};
  EXPECT_FALSE(reread().measurements[0].error);
  EXPECT_EQ(to_string(reread().measurements[0].params), "caf\uFFFD=caf\uFFFD.npy");
}

TEST_F(ResultsFile, ReadingKeepsTheStoredSpeedups) {
  analyse(results);
  results.speedups[0].ratio = 123;
  EXPECT_EQ(reread().speedups.at(0).ratio, 123);
}

TEST_F(ResultsFile, AByteOrderMarkUnknownFieldsAndWholeFloatsAreFine) {
  EXPECT_EQ(refusal_of("\xEF\xBB\xBF\r\n" + text_of(format_1_file())), "");
  EXPECT_EQ(refusal_with("/measurements/0/joules", Json::array({std::string(200, '[')})), "");
  EXPECT_EQ(refusal_with("/measurements/0/threads", 16.0), "");
}

TEST_F(ResultsFile, MissingAdditionsGetFairDefaults) {
  add("cuda/tf32", Tier::library, 1e-4).arithmetic = "tf32";
  Json json = analysed();
  json["provenance"].erase("complete");
  json["speedups"][0].erase("device");
  for (Json& each : json["measurements"]) {
    for (const char* name : {"case_arithmetic", "rate_of", "process_samples", "verified"}) each.erase(name);
  }
  results = json.get<Results>();
  EXPECT_TRUE(results.provenance.complete);
  EXPECT_EQ(results.speedups[0].device, "cuda");
  EXPECT_EQ(speedup().gpu, "cuda/tuned");
  EXPECT_TRUE(speedup().qualified && speedup().low);
  EXPECT_DOUBLE_EQ(row("cuda/tuned").rate.value(), 1e13);
}

TEST_F(ResultsFile, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_EQ(refusal_of(" \n"), "r.json: the file is empty");
  EXPECT_THAT(refusal_of("name,time\n"), HasSubstr("not a fairspeed results file"));
  EXPECT_THAT(refusal_of("{\"a\": 1}"), HasSubstr("not a fairspeed results file"));
  EXPECT_THAT(refusal_of(R"({"context": {}, "benchmarks": []})"), HasSubstr("Google Benchmark"));
  EXPECT_THAT(refusal_of("\xFF\xFE{"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("{\n \"a\": NaN}"), HasSubstr("not valid JSON at line 2, column 7"));
  EXPECT_THAT(refusal_of("{\"a\": 1e999}"), HasSubstr("too large"));
  EXPECT_THAT(refusal_of("{\"a\": " + std::string(1 << 20, '[')), HasSubstr("limit of 100 levels"));
  EXPECT_THAT(refusal_of("{\"format\": 2}"), HasSubstr("has format 2"));
  EXPECT_THAT(refusal([&] { read_results(folder.path()); }), HasSubstr("is a folder"));
  EXPECT_THAT(refusal([&] { read_results(folder / "two\nlines"); }), HasSubstr("No such file"));
  fs::resize_file(folder.write("r.json", "{"), std::size_t{2} << 30);
  EXPECT_THAT(refusal([&] { read_results(path); }), HasSubstr("limit of 1 GiB"));
}

TEST_F(ResultsFile, AFileCutAnywhereIsTruncated) {
  const std::string text = text_of(format_1_file());
  for (std::size_t size = 1; size < text.size() - 1; size += 7) {
    ASSERT_THAT(refusal_of(text.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

TEST_F(ResultsFile, ABadFieldIsNamed) {
  EXPECT_EQ(refusal_with("/measurements/2/seconds/1", 0),
            "r.json: measurements[2].seconds[1] must be positive");
  EXPECT_EQ(refusal_with("/machine/cpu/model", 3), "r.json: machine.cpu.model must be a string");
  EXPECT_EQ(refusal_with("/measurements/1/work", Json::object()),
            "r.json: measurements[1].work.items is missing");
  EXPECT_THAT(refusal_with("/measurements/0/status", "fine"), HasSubstr("status must be one of ok, wrong,"));
  EXPECT_THAT(refusal_with("/measurements/0/threads", 1e12), HasSubstr("threads must be a whole number"));
  EXPECT_THAT(refusal_with("/measurements/0/threads", -1), HasSubstr("threads must be a whole number"));
  EXPECT_THAT(refusal_with("/measurements/0/params/n", nullptr), HasSubstr("params.n must be"));
  EXPECT_THAT(refusal_with("/measurements/0/seconds", Json::array()), HasSubstr("at least one sample"));
  EXPECT_THAT(refusal_with("/measurements/0/process_samples/0", 5), HasSubstr("add up"));
  EXPECT_THAT(refusal_with("/speedups/0/ratio", -2), HasSubstr("speedups[0].ratio must be positive"));
  EXPECT_THAT(refusal_with("/format", "1"), HasSubstr("format must be"));
}

/// Checks that the schema knows each field under `at`, and requires exactly those that the reader does.
void expect_schema_agrees(const Json& root, const Json& schema, const Json& file, const Pointer& at) {
  if (schema.contains("$ref")) {
    return expect_schema_agrees(root, root.at(Pointer(schema["$ref"].get<std::string>().substr(1))), file,
                                at);
  }
  const Json& value = file.at(at);
  if (value.is_array() && !value.empty()) expect_schema_agrees(root, schema.at("items"), file, at / 0);
  if (!value.is_object() || !schema.contains("properties")) return;
  EXPECT_EQ(value.size(), schema["properties"].size()) << at.to_string();
  for (const auto& field : value.items()) {
    Json without = file;
    without[at].erase(field.key());
    const Json& required = schema["required"];
    EXPECT_EQ(refusal([&] { without.get<Results>(); }).find(field.key()) != std::string::npos,
              std::count(required.begin(), required.end(), field.key()) == 1)
        << (at / field.key()).to_string();
    expect_schema_agrees(root, schema["properties"].at(field.key()), file, at / field.key());
  }
}

TEST_F(ResultsFile, TheSchemaAgreesWithTheWriterAndTheReader) {
  results.measurements[0].phases = Phases{};
  results.measurements[0].warnings = {{"code", "message"}};
  results.measurements[0].overlap = Overlap{};
  results.measurements[0].energy = Energy{};
  results.measurements[0].clocks = Clocks{};
  results.transfers = Transfers{
      .points = {{.seconds = {1}, .median_seconds = 1}}, .pinning = {Pinning{}}, .fits = {{.bandwidth = 1}}};
  const Json schema = Json::parse(text_of(data_directory() / "tests" / "results.schema.json"));
  expect_schema_agrees(schema, schema, analysed(), Pointer());
}

TEST_F(ResultsFile, AFailedWriteLeavesTheOldFile) {
  folder.write("r.json", "old");
  // A limit on file size fails a write part of the way, as a full disk does.
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = refusal([&] { write_results(path, results); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("cannot write " + path.string()));
  EXPECT_EQ(text_of(path), "old");
  EXPECT_EQ(files(), 1);
}

TEST_F(ResultsFile, ReplacingKeepsLinksAndPermissions) {
  const fs::path real = folder.write("real.json", "old");
  fs::permissions(real, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(real, path);
  write_results(path, results);
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_EQ(read_results(real).measurements.size(), 6);
  EXPECT_EQ(fs::status(real).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(ResultsFile, CheckingMakesFoldersAndNothingElse) {
  check_writable(folder / "a" / "b" / "r.json");
  EXPECT_TRUE(fs::is_empty(folder / "a" / "b"));
  check_writable(folder.write("r.json", "old"));
  EXPECT_EQ(text_of(path), "old");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(refusal([&] { check_writable(folder / "pipe"); }), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal([&] { check_writable(folder / "a"); }), HasSubstr("is a folder"));
  EXPECT_THAT(refusal([&] { check_writable(path / "r.json"); }), HasSubstr("Not a directory"));
  EXPECT_THAT(refusal([&] { check_writable(folder / std::string(300, 'x')); }), HasSubstr("too long"));
  EXPECT_THAT(refusal([&] { check_writable(""); }), HasSubstr("empty"));
}

}  // namespace
}  // namespace fairspeed::test

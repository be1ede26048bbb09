#include "common/text/tables.hpp"

#include "common/text/layout.hpp"
#include "tests/results/made_up.hpp"

namespace fairspeed::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// With each run of spaces as one, so that tests do not depend on the widths of columns.
std::string squeezed(std::string text) {
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  return text;
}

int occurrences(const std::string& text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class Table : public MadeUp {
 protected:
  std::string whole() { return squeezed(render(analysed())); }
  std::string summary() { return squeezed(render_summary(analysed())); }
};

TEST(Layout, Figures) {
  EXPECT_EQ(layout::factor(0.042149), "0.0421x");
  EXPECT_EQ(layout::factor(9.996), "10.0x");
  EXPECT_EQ(layout::factor(51234.4), "51234x");
  EXPECT_EQ(layout::estimate(311179), "310000x");
  EXPECT_EQ(layout::estimate(9.96), "10x");
  EXPECT_EQ(layout::estimate(0.863), "0.86x");
  EXPECT_EQ(layout::duration(0.9996), "1.00 s");
  EXPECT_EQ(layout::duration(12.34e-6), "12.3 us");
  EXPECT_EQ(layout::with_prefix(9.69e11), "969 G");
  EXPECT_EQ(layout::interval(0.9999, 1.0001), "[0.999, 1.01]");
  EXPECT_EQ(layout::interval(1.1, 2.3), "[1.10, 2.30]");
}

TEST_F(Table, TheAnswerComesFirst) {
  add_case("sort", 1 << 26, 0.25);
  EXPECT_THAT(summary(), StartsWith("Example GPU against Example CPU (16 threads), 2026-01-02\n"));
  EXPECT_THAT(summary(), HasSubstr(" sort n=2^26 400x 5.00x [4.95, 5.05] 1.25x 0.500x 0.500x\n"));
  EXPECT_THAT(summary(), HasSubstr(" geometric mean of 2 workloads 800x 10.0x 2.50x 1.00x 1.00x\n"));
  EXPECT_THAT(summary(), HasSubstr("the GPU has 20.0x the memory bandwidth and 20.0x the f32 arithmetic."));
  EXPECT_THAT(whole(), StartsWith(summary()));
  EXPECT_THAT(whole(), HasSubstr("describe one process"));
}

TEST_F(Table, ManyCasesFitAScreenAndEndWithTheAnswer) {
  results.machine.cpu.virtual_machine = true;
  for (int n = 1; n < 300; ++n) add_case("sort", n, n);
  const std::string text = squeezed(render_brief(analysed(), &results, 57));
  EXPECT_LE(occurrences(text, "\n"), 57);
  EXPECT_EQ(occurrences(text, "[virtual-machine] this is"), 1);
  EXPECT_EQ(occurrences(text, "[small-case]"), 1);
  EXPECT_THAT(text, HasSubstr(" sort n=299 "));
  EXPECT_THAT(text, HasSubstr(" of 300 cases are shown)"));
  EXPECT_THAT(text.substr(text.rfind('\n', text.size() - 2)), HasSubstr("geometric mean of 2 workloads"));
}

TEST_F(Table, AFurtherDeviceTakesNoLineOfTheScreenFromTheFirst) {
  for (int n = 1; n < 30; ++n) add_case("sort", n, n);
  for (Measurement other : std::vector(results.measurements)) {
    if (other.device != "cuda") continue;
    other.contender.replace(0, other.device.size(), "opencl");
    other.device = "opencl";
    results.measurements.push_back(other);
  }
  const std::string text = render_brief(analysed(), nullptr, 64);
  EXPECT_LE(occurrences(text, "\n"), 64);
  EXPECT_EQ(occurrences(text, "cases are shown"), 1);
  EXPECT_LT(text.find("cases are shown"), text.find("Example GPU (cuda)"));
}

TEST_F(Table, ACaseShowsItsRowsAndLadder) {
  row("cpu/naive").sliced = true;
  row("cpu/naive").slice_fraction = 0.25;
  row("cuda/tuned", kPinned).phases = Phases{2e-3, 1e-3, 1e-3};
  add("cuda/tf32", Tier::library, 1e-4).arithmetic = "tf32";
  for (const char* line :
       {"gemm n=1000 dtype=f32 all verified\n", " cpu/naive 1.60 s 6.25 G 0.6% sliced to 25%\n",
        " cpu/tuned 20.0 ms 500 G 50% arithmetic 50% best CPU\n",
        " link 75% best GPU, up 50% kernel 25% down 25%\n",
        " cuda/tf32 resident 100 us 100 T in tf32: not compared\n",
        " / using 16 threads 10x from a sliced row\n", " / SIMD and cache tuning 8.00x\n",
        " / copies 4.00x\n", " fair speedup, copies included (pinned) 5.00x [4.95, 5.05]\n",
        " first call, from ordinary memory 2.00x"}) {
    EXPECT_THAT(whole(), HasSubstr(line));
  }
}

TEST_F(Table, ThreadsShowWhereTheyDiffer) {
  EXPECT_THAT(whole(), HasSubstr("contender transfer"));
  add("cpu/tuned", Tier::tuned, 0.04).threads = 8;
  EXPECT_THAT(whole(), HasSubstr(" cpu/tuned 8 40.0 ms"));
}

TEST_F(Table, UnqualifiedIsMarkedEverywhere) {
  remove("cpu/tuned");
  EXPECT_THAT(summary(), HasSubstr("160x* [158, 162] 40.0x* 16.0x* 16.0x*\n * unqualified"));
  EXPECT_THAT(whole(), Not(HasSubstr("fair speedup")));
  EXPECT_EQ(occurrences(whole(), "unqualified speedup"), 3);
  add_case("sort", 1, 1);
  add_case("fft", 1, 1);
  EXPECT_THAT(summary(), HasSubstr("leaves out gemm n=1000 dtype=f32 (unqualified)"));
}

TEST_F(Table, FailedAndSkippedRowsGiveTheirReasons) {
  remove("cuda/");
  add_untimed("cuda/bad", Status::wrong, "c[3] is NaN");
  for (const auto transfer : {kResident, kPinned})
    add_untimed("cuda/cublas", Status::skipped, "not found", transfer);
  EXPECT_THAT(summary(), HasSubstr("no speedup: no comparable GPU time"));
  EXPECT_THAT(summary(), HasSubstr("FAILED: gemm cuda/bad (wrong)"));
  EXPECT_THAT(whole(), HasSubstr(" cuda/bad resident wrong: c[3] is NaN\n"));
  EXPECT_THAT(whole(), Not(HasSubstr("all verified")));
  EXPECT_EQ(occurrences(whole(), "skipped: not found"), 1);
}

TEST_F(Table, MachineWideWarningsAppearOnce) {
  EXPECT_THAT(whole(), HasSubstr("Audit: no warnings."));
  results.machine.cpu.virtual_machine = true;
  add_case("sort", 1, 1);
  add_untimed("cpu/mkl", Status::skipped, "");
  EXPECT_EQ(occurrences(whole(), "[virtual-machine]"), 1);
  EXPECT_THAT(whole(), HasSubstr(" gemm n=1000 dtype=f32\n [skipped-library] cpu/mkl"));
}

TEST_F(Table, WithoutAGpuItSaysWhyAndStillAudits) {
  remove("cuda/");
  EXPECT_THAT(summary(), StartsWith("No GPU contender was chosen"));
  results.machine.gpus.clear();
  results.machine.no_gpu_reason = "the driver is too old";
  results.machine.roofs["cpu"]["f32"] = 1e11;
  EXPECT_THAT(summary(), StartsWith("No GPU was found, so there is no speedup: the driver is too old\n"));
  EXPECT_THAT(summary(), HasSubstr(" cpu/tuned 20.0 ms 80.0x 10.0x 8.00x\n"));
  EXPECT_THAT(whole(), HasSubstr("500% best CPU, above the roof"));
  EXPECT_THAT(whole(), HasSubstr("[above-roof] cpu/tuned"));
  EXPECT_THAT(render(results.machine), HasSubstr("No GPU was found: the driver is too old"));
}

TEST_F(Table, IncompleteAndRepeatedRunsSaySo) {
  EXPECT_THAT(summary(), Not(HasSubstr("--resume")));
  for (Measurement& each : results.measurements) each.process_samples = {4, 4, 3};
  EXPECT_THAT(whole(), HasSubstr("between 3 processes"));
  results.provenance.complete = false;
  EXPECT_THAT(summary(), HasSubstr("--resume"));
  results.measurements.clear();
  EXPECT_THAT(whole(), testing::AllOf(HasSubstr("no measurements"), HasSubstr("--resume")));
}

TEST_F(Table, LinesFitAndUsersTextStaysOnThem) {
  const std::string hostile = "a\x1b[2J\r\n{}b";
  results.machine.cpu.model = results.machine.gpus[0].model = results.machine.host = hostile;
  add_untimed("cpu/" + hostile, Status::crashed, hostile + to_string(Params(40, {"long", "reason"})));
  for (Measurement& each : results.measurements) {
    each.params = {{"pairs", Index{1} << 20},
                   {"vertices", Index{64}},
                   {"input", "first-mesh.obj,other.obj"},
                   {"note", hostile},
                   {"input_hash", std::string(64, 'f')}};
    each.unit = hostile;
    each.phases = Phases{1, 1, 1};
  }
  const std::string text = render(analysed()) + render(results.machine);
  EXPECT_EQ(text.find_first_of("\x1b\r"), std::string::npos);
  EXPECT_THAT(text, Not(HasSubstr("\n{}b")));
  EXPECT_THAT(text, Not(HasSubstr("ffff")));
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    EXPECT_LE(end - start, layout::kColumns) << text.substr(start, end - start);
  }
}

TEST_F(Table, TheMachineShowsItsRoofsAndLink) {
  const std::string text = squeezed(render(results.machine));
  EXPECT_THAT(text, HasSubstr("bandwidth 2.00 TB/s, f32 20.0 TFLOP/s"));
  EXPECT_THAT(text, HasSubstr("PCIe 5 x16"));
  EXPECT_THAT(text, HasSubstr("L1 8 x 32.00 KiB, L3 32.00 MiB"));
}

}  // namespace
}  // namespace fairspeed::test

"""A plugin with OpenMP and oneTBB contenders side by side, and the mistakes of a first plugin."""

import json
import platform
import subprocess

import pytest

# It notes each contender's team, and how often the harness started a parallel region between its calls.
SOURCE = """
#include <dlfcn.h>
#include <omp.h>

#include "common/core/typed_contender.hpp"

using namespace fairspeed;

static bool calling = false;
static int wakes = 0;

extern "C" void GOMP_parallel(void (*code)(void*), void* data, unsigned threads, unsigned flags) {
  wakes += !calling;
  reinterpret_cast<decltype(&GOMP_parallel)>(dlsym(RTLD_NEXT, "GOMP_parallel"))(code, data, threads, flags);
}

struct Halve {
  static constexpr About about{.name = "halve", .summary = "x /= 2"};
  static Presets presets() { return {}; }
  Index n = 4096;
  void parameters(Parameters&) {}
  struct Buffers {
    InOut<float> x;
  };
  Buffers buffers(Layout& layout) const { return {layout.inout<float>("x", {n})}; }
  void generate(const Buffers& b, const Random& random) const { random.fill_uniform(writable(b.x), 1, 2); }
  Work work() const { return {.items = 1.0 * n}; }
  Check verify(const Buffers& before, const Buffers& after) const {
    Check check;
    for (Index i = 0; i < n; ++i) check.error += after.x[i] != before.x[i] / 2;
    return check;
  }
};

void with_pragma(const Halve& problem, const Halve::Buffers& b, Context& context) {
  int team = 0;
  calling = true;
#pragma omp parallel for reduction(max : team)
  for (Index i = 0; i < problem.n; ++i) {
    b.x[i] /= 2;
    team = omp_get_num_threads();
  }
  calling = false;
  context.warn("team", std::to_string(team));
  context.uses_library("wakes", std::to_string(wakes));
}

struct WithTbb {
  WithTbb(const Halve&, const Halve::Buffers&, Context&) {}
  void run(const Halve& problem, const Halve::Buffers& b, Context& context) {
    parallel_for(problem.n, [&](Index i) { b.x[i] /= 2; });
    context.uses_library("wakes", std::to_string(wakes));
  }
};

FAIRSPEED_WORKLOAD(Halve);
FAIRSPEED_CONTENDER(Halve, "cpu/naive", Tier::naive, with_pragma);
FAIRSPEED_CONTENDER(Halve, "cpu/pragma", Tier::tuned, with_pragma);
FAIRSPEED_CONTENDER(Halve, "cpu/tbb", Tier::tuned, with_setup<WithTbb>);
"""


@pytest.fixture
def project(build, tmp_path):
    """Writes the project, and returns the options that configure it."""

    def write(source):
        (tmp_path / "halve.cpp").write_text(source)
        (tmp_path / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.25)\nproject(halve LANGUAGES CXX)\n"
            "find_package(fairspeed REQUIRED)\nfairspeed_add_plugin(halve halve.cpp)\n"
            "target_compile_options(halve-plugin PRIVATE -funroll-loops)\n"
        )
        return f"-DCMAKE_PREFIX_PATH={build}", "-DFAIRSPEED_CUDA=OFF"

    return write


def test_openmp_has_the_rows_threads_and_is_woken_only_for_its_users(cli, compile_plugin, project, tmp_path):
    def run(*options):
        plugin = ["halve", "--plugin=built/libhalve.so", "--budget=0.05", "--out=r.json", "--overwrite"]
        cli("run", *plugin, *options, env={"OMP_NUM_THREADS": "7"})
        results = json.loads((tmp_path / "r.json").read_text())
        return results["measurements"], results["provenance"]

    compile_plugin(".", "built", *project(SOURCE))
    rows, provenance = run("--threads=1,3")
    teams = [
        (row["contender"], row["threads"], warning["message"])
        for row in rows
        for warning in row["warnings"]
        if warning["code"] == "team"
    ]
    assert teams == [("cpu/naive", 1, "1"), ("cpu/pragma", 1, "1"), ("cpu/pragma", 3, "3")]
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    flags = provenance["compilers"]["plugin libhalve.so"]["flags"]
    assert all(flag in flags for flag in ("-O3", "-fopenmp", native, "-funroll-loops"))

    (row,), provenance = run("--threads=2", "--contender=cpu/pragma")
    assert int(provenance["libraries"]["wakes"]) >= len(row["seconds"]) >= 3
    # The set-up starts the pool once, to see later whether it is used.
    assert run("--threads=2", "--contender=cpu/tbb")[1]["libraries"]["wakes"] == "1"


def test_the_defaults_can_be_turned_off_and_a_bare_class_is_told_of_with_setup(shell, project, tmp_path):
    options = project(SOURCE.replace("with_setup<WithTbb>", "WithTbb"))
    shell("cmake", "-S.", "-Bbuilt", *options, "-DFAIRSPEED_OPENMP=OFF", "-DFAIRSPEED_NATIVE=OFF")
    done = subprocess.run(
        ["cmake", "--build", tmp_path / "built", "--verbose"], capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert "-O3" in output and "-fopenmp" not in output and "=native" not in output
    errors = [line for line in output.splitlines() if "error:" in line]
    assert "register a class as with_setup<Class>" in errors[0]
    assert all("with_setup<Class>" in error for error in errors)

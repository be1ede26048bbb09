"""Set-up on machines that this one is not. Stand-ins answer for the driver, the toolkits, conda and apt."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]

# It offers CUDA 12.4 and 12.8, and installs a stand-in for nvcc.
CONDA = r"""
echo "conda $*" >>"$HERE/log"
case "$*" in
  *"<=12."[0-3]" "*) exit 1 ;;
  *"<=12."[4-7]" "*) version=12.4 ;;
  *--dry-run*) version=12.8 ;;
  *) mkdir "$4/bin" && cp "$HERE/nvcc-12.4" "$4/bin/nvcc" && exit ;;
esac
printf '"FETCH": [\n "size": 700000000,\n "size": 132000000,\n"LINK": [\n "size": 5000000,\n'
printf ' "name": "cuda-version",\n "version": "%s"\n' $version
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(CHECKOUT / "scripts", folder / "scripts")
        shutil.copy(CHECKOUT / "environment.yml", folder)
        # This machine's own toolkits must not be found.
        nvidia = folder / "scripts/nvidia.sh"
        nvidia.write_text(nvidia.read_text().replace("/usr/local/cuda", f"{folder}/usr/local/cuda"))
        (folder / "log").write_text("")
        self.program("micromamba", CONDA)
        self.program("nvcc", "exit 127")
        self.program("nvidia-smi", "exit 9")
        self.program("ninja", "")
        self.program(
            "cmake", 'echo "cmake version 3.28.3"; echo "cmake $* for" $FAIRSPEED_CARDS >>"$HERE/log"'
        )
        self.program("dpkg-query", "exit 1")
        for name in ("apt-get", "dpkg"):
            self.program(name, f'echo "{name} $*" >>"$HERE/log"')
        self.program("sudo", '"$@"')
        self.toolkit("12.4", name="nvcc-12.4")

    def program(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)

    def driver(self, cuda, card="8.6"):
        banner = f"| NVIDIA-SMI 550.54   Driver Version: 550.54   CUDA Version: {cuda}   |"
        self.program("nvidia-smi", f'case "$*" in *compute_cap*) echo {card} ;; *) echo "{banner}" ;; esac')

    def toolkit(self, version, name="nvcc", compiles=True):
        self.program(
            name,
            f'case $1 in --version) echo "Cuda compilation tools, release {version}, V{version}.1" ;;'
            f'--list-gpu-code) printf "sm_%s\\n" 75 80 86 90 ;; *) {str(compiles).lower()} ;; esac',
        )

    def apt(self, **offers):
        lines = [
            f'"policy {name.replace("_", "-")}") echo "  Candidate: {v}" ;;' for name, v in offers.items()
        ]
        names = " ".join(name.replace("_", "-") for name in offers)
        self.program("apt-cache", f'case "$*" in {" ".join(lines)} pkgnames*) printf "%s\\n" {names} ;; esac')

    def run(self, script, *words, status=0, **variables):
        path = f"{self.folder}:{os.environ['PATH']}"
        environment = {"PATH": path, "HERE": str(self.folder), **variables}
        command = [self.folder / "scripts" / script, *words]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr

    def calls(self, word):
        return [line for line in (self.folder / "log").read_text().splitlines() if word in line]


@pytest.fixture
def machine(tmp_path):
    if not (CHECKOUT / "scripts/setup").exists():
        pytest.skip("this is a bundle, not a checkout")
    return Machine(tmp_path)


@pytest.mark.parametrize(("driver", "installed"), [("12.6", "12.4"), ("13.0", "12.8"), ("12.2", "12.4")])
def test_a_driver_without_nvcc_gets_a_toolkit_that_it_runs_once(machine, driver, installed):
    machine.driver(driver)
    said = machine.run("setup-cuda")
    assert f"installing CUDA {installed} (nvcc, cuBLAS" in said and "832 MB to download" in said
    assert machine.run("setup-cuda") == ""
    (call,) = machine.calls("cuda-version=")
    assert f"cuda-version={installed} cuda-nvcc" in call


@pytest.mark.parametrize(
    ("version", "card", "compiles", "why"),
    [
        ("11.5", "8.6", True, "fairspeed needs 12.0"),
        ("13.0", "8.6", True, "the driver runs only CUDA 12"),
        ("12.2", "8.6", False, "does not accept this g++"),
        ("12.4", "12.0", True, "no code for this sm_120 card"),
    ],
)
def test_an_nvcc_that_does_not_suit_the_machine_is_passed_over(machine, version, card, compiles, why):
    machine.driver("12.8", card)
    machine.toolkit(version, compiles=compiles)
    assert why in machine.run("setup-cuda")
    assert machine.calls("cuda-version=12.8")


def test_nothing_is_installed_without_a_driver_or_beside_a_fit_nvcc(machine):
    assert machine.run("setup-cuda") == ""
    machine.driver("12.4")
    machine.toolkit("12.6")
    assert machine.run("setup-cuda") == ""
    assert not machine.calls("conda")


def test_a_folder_of_the_user_s_is_not_replaced(machine):
    machine.driver("12.4")
    (machine.folder / "build/cuda").mkdir(parents=True)
    (machine.folder / "build/cuda/mine").touch()
    assert "did not put there" in machine.run("setup-cuda", status=2)
    assert (machine.folder / "build/cuda/mine").exists()


def test_an_old_driver_and_a_login_node_are_told_their_remedies(machine):
    assert "scripts/setup-cuda with the CUDA version" in machine.run(
        "setup-cuda", status=2, FAIRSPEED_CARDS="80"
    )
    machine.driver("11.4")
    assert "driver 525 or later" in machine.run("setup-cuda")
    assert not machine.calls("conda")


def test_apt_installs_from_nvidia_or_names_the_command(machine):
    machine.driver("12.6")
    machine.apt(cuda_nvcc_12_4="12.4.131-1", cuda_nvcc_12_8="12.8.93-1", cuda_nvcc_11_8="11.8.89-1")
    assert "installing CUDA 12.4" in machine.run("setup-cuda", FAIRSPEED_SETUP="apt")
    (call,) = machine.calls("apt-get install")
    assert "cuda-nvcc-12-4" in call and "driver" not in call
    machine.apt(nvidia_cuda_toolkit="12.0.140~12.0.1-4build4")
    assert "sudo apt-get install nvidia-cuda-toolkit" in machine.run("setup-cuda", FAIRSPEED_SETUP="apt")
    machine.apt(nvidia_cuda_toolkit="11.5.1-1ubuntu1")
    assert "FAIRSPEED_SETUP=conda" in machine.run("setup-cuda", FAIRSPEED_SETUP="apt")
    assert len(machine.calls("apt-get install")) == 1


def test_ubuntu_22_04_is_refused_before_anything_is_installed(machine):
    machine.apt(**{"cmake": "3.22.1-1ubuntu1", "g++": "4:11.2.0-1ubuntu1", "python3": "3.10.6-1~22.04"})
    said = machine.run("setup", status=2, FAIRSPEED_SETUP="apt")
    assert "cmake 3.22.1 (3.25 is needed), g++ 11.2.0 (12 is needed)" in said and "micromamba" in said
    assert not machine.calls("apt-get")


def test_an_old_cmake_of_the_user_s_own_is_named(machine):
    machine.program("cmake", 'echo "cmake version 3.22.1"')
    assert "CMake 3.22.1 is too old" in machine.run("build", status=2, FAIRSPEED_SETUP="none")


def test_a_build_is_configured_again_when_it_meets_a_card(machine):
    machine.toolkit("12.4")
    machine.run("build", FAIRSPEED_SETUP="none")
    (machine.folder / "build/build.ninja").touch()
    machine.run("build", FAIRSPEED_SETUP="none")
    assert len(machine.calls("-G Ninja")) == 1
    machine.driver("12.4", "8.0")
    machine.run("build", FAIRSPEED_SETUP="none")
    assert machine.calls("-G Ninja")[1].endswith("for 80")


@pytest.mark.parametrize(
    ("card", "earlier", "expected"),
    [
        (None, "", "75-virtual;90a-real"),
        ("8.6", "", "86-real"),
        ("9.0", "80", "80-real;90a-real"),
        ("12.0", "", "80-virtual"),
        ("6.1", "", "75-virtual;90a-real"),
    ],
)
def test_each_card_met_gets_native_code(machine, card, earlier, expected):
    cmake = shutil.which("cmake") or pytest.skip("CMake chooses the architectures")
    if card:
        machine.driver("12.8", card)
    (machine.folder / "choose.cmake").write_text(
        f"cmake_minimum_required(VERSION 3.25)\ninclude({CHECKOUT}/cmake/cuda_architectures.cmake)\n"
        "fairspeed_cuda_architectures(chosen nvcc-12.4)\n"
        'fairspeed_use_all_of_hopper(chosen)\nmessage("${chosen}")'
    )
    command = [cmake, f"-DFAIRSPEED_CARDS={earlier}", "-P", machine.folder / "choose.cmake"]
    done = subprocess.run(command, env={"PATH": str(machine.folder)}, capture_output=True, text=True)
    assert done.stderr.strip() == expected

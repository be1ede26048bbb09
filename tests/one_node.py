"""A real Slurm of one node, on loopback, with its own configuration, state and munge key."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

ARRAY_LIMIT = 4
_PATH = f"{os.environ['PATH']}:/usr/sbin"
_PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "squeue", "scontrol", "scancel", "sinfo")

_CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize={array_limit}
# A node that a test takes down stays down until the test resumes it.
ReturnToService=0
KillWait=5
GresTypes=gpu
NodeName={host} NodeAddr={address} CPUs=2 Features=alpha Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""


def _address():
    """Slurm's daemons listen on the address of the host's name."""
    try:
        return socket.gethostbyname(socket.gethostname())
    except OSError:
        return "no address"


def why_not():
    if missing := [name for name in _PROGRAMS if not shutil.which(name, path=_PATH)]:
        return f"{missing[0]} is not installed; scripts/setup --slurm installs it"
    if not _address().startswith("127."):
        return f"this host's name stands for {_address()}, so Slurm would not stay on loopback"
    return None


def until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


class Cluster:
    def __init__(self, folder):
        self.host = socket.gethostname().partition(".")[0]
        ours = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": _PATH}
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")} | ours

    def __call__(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=True).stdout

    def jobs(self):
        """As "12_3", for those that have not ended."""
        return self("squeue", "--noheader", "--all", "--array", "--format=%i").split()

    def cancel_all(self):
        self("scancel", f"--user={getpass.getuser()}")
        until(lambda: not self.jobs(), "the cancelled jobs to end")


def _free_ports(address):
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@contextmanager
def _daemon(cluster, folder, name, *arguments):
    """Yields a check that it still runs."""
    log = folder / f"{name}.log"
    with log.open("w") as file:
        process = subprocess.Popen(
            [shutil.which(name, path=_PATH), *arguments],
            env=cluster.env,
            cwd=folder,
            stdout=file,
            stderr=file,
        )

    def alive():
        assert process.poll() is None, log.read_text()
        return True

    try:
        yield alive
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def started():
    with ExitStack() as stack:
        # pytest's own folders are private, and munge wants everyone to be able to reach its socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        folder.chmod(0o711)
        cluster, address = Cluster(folder), _address()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        (folder / "slurm.conf").write_text(
            _CONFIGURATION.format(
                host=cluster.host,
                address=address,
                ports=_free_ports(address),
                user=getpass.getuser(),
                folder=folder,
                array_limit=ARRAY_LIMIT,
            )
        )
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        munge = stack.enter_context(
            _daemon(cluster, folder, "munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        )
        until(lambda: munge() and (folder / "munge.socket").exists(), "munge")
        daemons = [
            stack.enter_context(_daemon(cluster, folder, name, "-D")) for name in ("slurmctld", "slurmd")
        ]

        def idle():
            state = subprocess.run(["sinfo", "-h", "-o%t"], env=cluster.env, capture_output=True, text=True)
            return all(alive() for alive in daemons) and state.stdout.split() == ["idle"]

        until(idle, "the node")
        stack.callback(cluster.cancel_all)
        yield cluster

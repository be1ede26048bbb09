"""A target of a plan: a kind of node, and how to ask Slurm for one."""

import datetime
import re
import subprocess
from dataclasses import dataclass
from typing import Self

from fairspeed.text.user_files import Table

TARGET_KEYS = (
    *("partition", "constraint", "account", "gpus", "time", "exclusive", "options", "setup"),
    *("cases_per_job", "against"),
)

# A job's shard and its place in the queue are found by these.
_OWN_OPTIONS = ("array", "job-name", "chdir", "output", "requeue", "nodes", "clusters", "wrap", "wait")
_TIME = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,7}(?::[0-9]{1,2}){0,2})")


@dataclass(frozen=True)
class Target:
    """`options` are sbatch's. `against` names the target whose CPU stands in for this one's own."""

    name: str
    table: Table
    options: list[str]
    setup: list[str]
    has_gpu: bool
    gpu_type: str
    limit_seconds: int | None
    cases_per_job: int | None
    against: str | None

    @classmethod
    def of(cls, name: str, table: Table) -> Self:
        options = []
        for key in ("partition", "constraint", "account"):
            if key in table.values:
                value = ("&" if key == "constraint" else ",").join(table.texts(key)).strip()
                options.append(f"--{key}={value or table.refuse(key, 'cannot be empty')}")
        gpus = str(table.values.get("gpus", 0))
        if not re.fullmatch(r"([\w.-]+:)?[0-9]{1,4}", gpus):
            table.refuse("gpus", 'must be a count, or a type and a count such as "h100:1"')
        options += [f"--gres=gpu:{gpus}"] * (gpus != "0")
        if seconds := _limit_seconds(table):
            options.append(f"--time={-(-seconds // 60)}")
        if table.flag("exclusive") is not False:
            options.append("--exclusive")
        against = table.text("against")
        return cls(
            name,
            table,
            options + _more_options(table),
            _setup(table),
            gpus != "0" or against is not None,
            gpus.rpartition(":")[0],
            seconds,
            table.count("cases_per_job", 1_000_000),
            against,
        )


def _limit_seconds(table: Table) -> int | None:
    """Slurm's forms: minutes, M:S, H:M:S, and D-H with or without :M and :S."""
    if (value := table.values.get("time")) is None:
        return None
    found = _TIME.fullmatch(value.isoformat() if isinstance(value, datetime.time) else str(value).strip())
    seconds = 0
    if found:
        fields = [int(field) for field in found[2].split(":")]
        units = (3600, 60, 1) if found[1] or len(fields) == 3 else (60, 1)
        seconds = 86400 * int(found[1] or 0) + sum(map(int.__mul__, fields, units))
    if not seconds:
        table.refuse("time", f'cannot be "{value}"; write minutes, "2:00:00" for 2 hours, or "1-0" for a day')
    return seconds


def _more_options(table: Table) -> list[str]:
    options = table.texts("options")
    for option in options:
        found = re.fullmatch(r"--([a-z][a-z-]+)(=.*)?", option)
        if not found:
            table.refuse("options", f"must be sbatch's long options, such as \"--qos=long\", not '{option}'")
        if any(own.startswith(found[1]) for own in _OWN_OPTIONS):
            table.refuse("options", f"cannot hold --{found[1]}, which fairspeed decides")
    return options


def _setup(table: Table) -> list[str]:
    lines = table.texts("setup")
    parsed = subprocess.run(["bash", "-n"], input="\n".join(lines), capture_output=True, text=True)
    if parsed.returncode != 0:
        table.refuse("setup", f"is not valid shell: {parsed.stderr.splitlines()[0].removeprefix('bash: ')}")
    return lines

"""The GPU architectures that a plan's nodes have, so that the build holds native code for each."""

import re
import shutil

from fairspeed.plans import slurm
from fairspeed.plans.plan import Plan
from fairspeed.plans.target import Target

# How sites name their cards to Slurm, without "nvidia", "tesla" and the like. The first that matches counts.
_NAMES = {
    120: r"rtx ?(50[5-9]0|pro)",
    100: r"g?b[12]00",
    90: r"g?h(100|200|800|20)",
    89: r"l4|l40s?|l20|rtx ?40[5-9]0|ada",
    80: r"a(100|800|30)",
    86: r"a(2|10g?|16|40)|(rtx ?)?a[2456]\d00|rtx ?30[5-9]0",
    75: r"t4|rtx ?20[678]0(ti)?",
}


def architectures_of(plan: Plan) -> list[int]:
    """None for a plan that runs here. A node whose card Slurm does not name might have any."""
    return sorted({one for target in plan.targets.values() if target.has_gpu for one in _of_target(target)})


def _of_target(target: Target) -> list[int]:
    names = [target.gpu_type] if target.gpu_type else []
    if not names and shutil.which("sinfo"):
        names = slurm.gpu_types(",".join(target.table.texts("partition")))
    found = list(map(_architecture, names))
    return [one for one in found if one] if found and all(found) else list(_NAMES)


def _architecture(name: str) -> int | None:
    words = re.sub(r"[\W_]+", " ", name.lower())
    return next((one for one, names in _NAMES.items() if re.search(rf"\b({names})\b", words)), None)

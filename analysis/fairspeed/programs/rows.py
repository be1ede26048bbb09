"""An entrant as a row of a results file."""

import shlex
from dataclasses import asdict

from fairspeed.model.fields import AuditWarning, Program
from fairspeed.model.records import RESIDENT, UNSTATED_TIER, WHOLE_PROCESS, Json, Params
from fairspeed.programs.answers import DEFAULT_TOLERANCE
from fairspeed.programs.audit import NOT_ON_GPU
from fairspeed.programs.entrant import Entrant
from fairspeed.programs.plan import Plan


def row(entrant: Entrant, warnings: list[AuditWarning], params: Params, plan: Plan) -> Json:
    traced, given = entrant.traced, plan.experiment.tolerance
    program = Program(
        command=shlex.join(entrant.command.filled(entrant.values)),
        own_seconds=entrant.own_seconds,
        own_samples=entrant.own_samples,
        kernel_seconds=traced.totals.kernel_seconds if traced else None,
        copy_seconds=traced.copy_seconds if traced else None,
        startup_seconds=traced.startup_seconds if traced else None,
        timed=traced.timed if traced else None,
    )
    timed_on_cpu = entrant.ok and not entrant.on_gpu
    tuned = plan.experiment.tuned and all(warning.code != NOT_ON_GPU for warning in warnings)
    return dict.fromkeys(("median_seconds", "setup_seconds", "phases", "rate", "roof_share")) | {
        "workload": plan.name,
        "params": params,
        "contender": entrant.contender,
        "device": entrant.device,
        "tier": "tuned" if tuned else UNSTATED_TIER,
        "arithmetic": "",
        "threads": 1 if entrant.on_gpu else entrant.threads,
        "transfer": WHOLE_PROCESS if entrant.on_gpu else RESIDENT,
        "cache": WHOLE_PROCESS,
        "status": entrant.status,
        "reason": entrant.reason,
        "verified": entrant.verified,
        "seconds": entrant.seconds,
        "process_samples": [len(entrant.seconds)] if entrant.seconds else [],
        "busy_cores": entrant.busy_cores if timed_on_cpu else None,
        "host_load": {"other_cores": entrant.other_cores, "slowdown": 1} if timed_on_cpu else None,
        "trace": asdict(traced.totals) if traced else None,
        "no_trace_reason": entrant.no_trace,
        "sliced": False,
        "unit": "",
        "work": {"items": 0, "flops": 0, "bytes": 0},
        "error": entrant.error if entrant.verified else None,
        "tolerance": (DEFAULT_TOLERANCE if given is None else given) if plan.checks_answers else None,
        "warnings": [asdict(warning) for warning in warnings],
        "program": asdict(program),
    }

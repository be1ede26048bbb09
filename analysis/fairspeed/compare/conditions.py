"""What differs between two runs, apart from the code."""

from fairspeed.model.fields import AuditWarning
from fairspeed.model.records import CPU
from fairspeed.model.results import Results
from fairspeed.text.terminal import cards


def _machine(results: Results) -> dict[str, object]:
    machine = results.machine
    return {
        "CPU": machine.model(CPU),
        "usable CPUs": machine.cpu.cores_usable,
        "CPU quota": machine.cpu.quota,
        "SIMD target": machine.cpu.simd,
        "GPU": ", ".join(cards(machine)),
        "link": machine.link and f"PCIe {machine.link.generation} x{machine.link.width}",
        "host": ", ".join(sorted({row.machine or machine.host for row in results.measurements})),
    }


def _conditions(results: Results) -> dict[str, object]:
    provenance = results.provenance
    return {
        "cache": ", ".join(sorted({row.cache for row in results.measurements})),
        "seed": provenance.seed,
        "build type": provenance.build_type,
        "driver": ", ".join(gpus[0].driver for gpus in cards(results.machine).values()),
        "compilers": ", ".join(compiler.version for compiler in provenance.compilers.values()),
    }


def differences(old: Results, new: Results) -> list[AuditWarning]:
    warnings = []
    for code, lead, describe in (
        ("different-machines", "the machines differ, so a change may be the hardware's", _machine),
        ("different-conditions", "the runs differ", _conditions),
    ):
        before, after = describe(old), describe(new)
        changed = [
            f"{name} {before[name] or 'none'} -> {after[name] or 'none'}"
            for name in before
            if before[name] != after[name]
        ]
        if changed:
            warnings.append(AuditWarning(code, f"{lead}: {'; '.join(changed)}"))
    for results in (old, new):
        if not results.provenance.complete:
            warnings.append(AuditWarning("incomplete", f"{results.source} is from a run that did not finish"))
        if not all(row.verified for row in results.measurements):
            warnings.append(AuditWarning("unverified", f"the answers in {results.source} were not checked"))
    return warnings

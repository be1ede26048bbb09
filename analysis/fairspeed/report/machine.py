"""The table of the machine and the build."""

from fairspeed import _core
from fairspeed.model.fields import CpuInfo, Provenance
from fairspeed.model.records import CPU
from fairspeed.model.results import Results
from fairspeed.text.table import Column, Table, plain_row
from fairspeed.text.wording import joined, link, size


def version(provenance: Provenance) -> str:
    commit = provenance.commit and f"commit {provenance.commit[:12]}"
    state = joined(commit, provenance.dirty and "with local changes")
    return f"{provenance.version} ({state})" if state else provenance.version


def machine_tables(results: Results) -> list[Table]:
    machine, provenance = results.machine, results.provenance
    facts = [
        ("Host", joined(machine.host, machine.os, machine.cpu.virtual_machine and "a virtual machine")),
        ("CPU", joined(machine.cpu.model, machine.cpu.simd)),
        ("Threads", _threads(machine.cpu)),
        (
            "Caches",
            joined(
                *(
                    f"L{c.level} {f'{c.instances} × ' * (c.instances > 1)}{size(c.bytes)}"
                    for c in machine.cpu.caches
                )
            ),
        ),
        ("Memory", size(machine.cpu.memory_bytes)),
        ("CPU roofs", _roofs(results, CPU)),
        ("Of one thread", _roofs(results, CPU, of_one_thread=True)),
        *((f"CPU ({one.device})", joined(one.model, one.driver)) for one in machine.cpu_devices),
    ]
    for gpu in machine.gpus:
        description = joined(
            gpu.model,
            gpu.architecture,
            gpu.multiprocessors and _core.counted(gpu.multiprocessors, "multiprocessor"),
            size(gpu.memory_bytes),
            gpu.cache_bytes and f"{size(gpu.cache_bytes)} of cache",
            gpu.driver and f"driver {gpu.driver}",
        )
        facts += [(f"GPU ({gpu.device})", description), ("GPU roofs", _roofs(results, gpu.device))]
    if not machine.gpus:
        facts.append(("GPU", machine.no_gpu_reason and f"none: {machine.no_gpu_reason}"))
    facts += [
        ("Link", link(machine)),
        (
            "fairspeed",
            joined(version(provenance), provenance.build_type and f"{provenance.build_type} build"),
        ),
        *(
            (f"Compiler ({name})", joined(one.version, one.flags))
            for name, one in provenance.compilers.items()
        ),
        ("Libraries", "; ".join(f"{name} {number}" for name, number in provenance.libraries.items())),
        ("Started", provenance.started),
    ]
    columns = [Column("Part", kind="name"), Column("Description", kind="prose")]
    rows = [plain_row(name, value) for name, value in facts if value]
    return [
        Table("The machine and the build. Roofs are measured, not taken from data sheets.", columns, rows)
    ]


def _threads(cpu: CpuInfo) -> str:
    return joined(
        cpu.cores_usable and f"{cpu.cores_usable} usable",
        cpu.cores_online and f"{cpu.cores_online} online",
        cpu.smt > 1 and f"{cpu.smt} to a core",
        cpu.cpus and f"CPUs {cpu.cpus} on {cpu.sockets_used} of {_core.counted(cpu.sockets, 'socket')}",
        cpu.quota and f"a quota of {cpu.quota:g} CPUs",
    )


def _roofs(results: Results, device: str, of_one_thread: bool = False) -> str:
    return results.render_roofs(device, of_one_thread).replace(" us", " µs")

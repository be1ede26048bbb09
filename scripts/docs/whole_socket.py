"""An estimate of what a whole socket would leave of the speedups that were recorded on part of one."""

from fairspeed.errors import InputError
from fairspeed.model.records import CPU
from fairspeed.model.results import Results
from fairspeed.text import wording

# The recorded virtual machine hides its processor's model. This one has the same caches.
_MODEL = "Xeon Platinum 8480+"
# Half of the nominal peaks that the source's benchmark table gives for two sockets.
_PEAKS = {"bandwidth": 614e9 / 2, "f32": 14.34e12 / 2}
_SOURCE = "[FluidX3D's table](https://github.com/ProjectPhysX/FluidX3D/blob/01d3cdd/README.md)"


def whole_socket_block(results: Results, device: str, transfers: list[str]) -> str:
    """Divides each mean by both ratios of roofs, since a kernel may be bound by either."""
    roofs = results.machine.roofs.get(CPU, {})
    if not all(0 < roofs.get(name, 0) < peak for name, peak in _PEAKS.items()):
        raise InputError(f"the block 'socket' needs a CPU whose measured roofs are below those of a {_MODEL}")
    gains = {name: peak / roofs[name] for name, peak in _PEAKS.items()}
    means = results.means(device).by_transfer
    left = " and ".join(
        f"{wording.estimate(means[mode] / max(gains.values()))} to "
        f"{wording.estimate(means[mode] / min(gains.values()))} with {wording.copies(mode)}"
        for mode in transfers
    )
    return (
        f"**An estimate, not a measurement:** a whole socket would leave a mean speedup of {left}. "
        f"This assumes a {_MODEL}, whose nominal peaks in {_SOURCE} come to "
        f"{_PEAKS['bandwidth'] / 1e9:.0f} GB/s and {_PEAKS['f32'] / 1e12:.1f} TFLOP/s in f32. Those are "
        f"{wording.estimate(gains['bandwidth'])} and {wording.estimate(gains['f32'])} the recorded CPU's "
        "measured roofs. The estimate lets every CPU kernel gain that much, which favours the socket.\n"
    )

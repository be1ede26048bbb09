"""Narrow products by PyTorch on the CPU. They reach oneDNN on a host that has no other copy of it."""

from fairspeed import Contender, Skipped


class Torch:
    def __init__(self, dtype, batch):
        if dtype not in ("bf16", "i8") or (dtype == "i8" and batch > 1):
            raise Skipped("it takes bf16, and single products of i8")

    def run(self, a, b, c):
        import torch

        if a.dtype == torch.int8:
            torch._int_mm(a, b, out=c)
            return
        # PyTorch rounds a product of bf16 to bf16. To keep its sums, this widens the factors, and lets
        # oneDNN narrow them again, which changes no value.
        before = torch.get_float32_matmul_precision()
        torch.set_float32_matmul_precision("medium")
        try:
            torch.matmul(a.float(), b.float(), out=c)
        finally:
            torch.set_float32_matmul_precision(before)


CONTENDERS = [Contender("cpu/torch", Torch, tier="library", arrays="torch")]

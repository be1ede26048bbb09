"""usage: torch_product.py SIDE

One product in PyTorch on each side: the CPU's first call by the clock, and the GPU's second by events.
"""

import sys

import torch
from timing import once, report, require_agreement

side = int(sys.argv[1])
matrix = torch.randn(side, side)
cpu = once(lambda: matrix @ matrix)

resident = matrix.cuda()
resident @ resident
before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
before.record()
product = resident @ resident
after.record()
torch.cuda.synchronize()
require_agreement((matrix @ matrix).numpy(), product.cpu().numpy(), 1e-4)
report([torch], cpu=cpu, gpu=before.elapsed_time(after) / 1000)

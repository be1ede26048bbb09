"""PyTorch's scaled_dot_product_attention: as it comes, and on the GPU with each fused back end."""

from fairspeed import Contender, Skipped


class Torch:
    def __init__(self, queries, keys, causal):
        try:
            from torch.nn import attention, functional
            from torch.nn.attention.bias import causal_lower_right
        except ImportError as error:
            raise Skipped("PyTorch 2.3 or later is not installed") from error
        self.attend, self.backends = functional.scaled_dot_product_attention, attention
        # `is_causal` lines the first query up with the first key, and the workload the last with the last.
        if not causal or queries == 1:
            self.mask = {}
        elif queries == keys:
            self.mask = {"is_causal": True}
        else:
            self.mask = {"attn_mask": causal_lower_right(queries, keys)}

    def run(self, q, k, v):
        # Its fused kernels need an axis for the batch.
        return self.attend(q[None], k[None], v[None], **self.mask)[0]


def only(backend):
    class OneBackend(Torch):
        def run(self, q, k, v):
            try:
                with self.backends.sdpa_kernel(getattr(self.backends.SDPBackend, backend)):
                    return super().run(q, k, v)
            except RuntimeError as error:
                if "No available kernel" in str(error) or "No viable backend" in str(error):
                    raise Skipped("this back end takes no such case on this card") from error
                raise

    return OneBackend


CONTENDERS = [
    Contender("cpu/torch", Torch, tier="library", arrays="torch"),
    Contender("cuda/torch", Torch, tier="library", arrays="torch"),
    Contender("cuda/torch-flash", only("FLASH_ATTENTION"), tier="library", arrays="torch"),
    Contender("cuda/torch-cudnn", only("CUDNN_ATTENTION"), tier="library", arrays="torch"),
]

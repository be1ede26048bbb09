"""Exact nearest neighbours by FAISS, scikit-learn and PyTorch. Set-up does all that needs no queries."""

import importlib.util

from fairspeed import Contender, Skipped


def installed(module):
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Skipped(f"{module.partition('.')[0]} is not installed") from error


class Faiss:
    """The flat index: a matrix product in blocks, and a heap for each query."""

    def __init__(self, points, dim):
        self.index = installed("faiss").IndexFlatL2(dim)
        self.index.add(points)

    def run(self, queries, k):
        return self.index.search(queries, k)


class ScikitLearn:
    """Brute force with squared distances takes its fused, threaded path, and no square roots."""

    def __init__(self, points, k):
        # Each search sets the threads of every BLAS that is loaded. FAISS's wheel brings an old one, which
        # the audit would then take for scikit-learn's own.
        if importlib.util.find_spec("faiss"):
            raise Skipped("FAISS is installed, and stands for the CPU's libraries")
        self.sklearn = installed("sklearn")
        search = installed("sklearn.neighbors").NearestNeighbors
        self.search = search(n_neighbors=k, algorithm="brute", metric="sqeuclidean").fit(points)

    def run(self, queries):
        with self.sklearn.config_context(assume_finite=True):
            return self.search.kneighbors(queries)


class Torch:
    """One product with a bias gives |p|² - 2 p·q, which `topk` ranks. That spares `cdist` its passes over
    the distances. PyTorch's products are in full float32 unless told otherwise."""

    # The scores of one block take up to 1 GiB, so that a small card holds them.
    BLOCK_SCORES = 2**28
    BLOCK_QUERIES = 2**12

    def __init__(self, points):
        self.torch = installed("torch")
        self.centre = points.mean(0)
        self.factors = points - self.centre
        self.lengths = self.factors.square().sum(1)
        self.factors *= -2

    def run(self, queries, k):
        torch = self.torch
        most = max(self.BLOCK_QUERIES, self.BLOCK_SCORES // len(self.factors))
        found = [self.nearest(block, k) for block in (queries - self.centre).split(most)]
        distances, neighbours = found[0] if len(found) == 1 else map(torch.cat, zip(*found, strict=True))
        return distances, neighbours.to(torch.int32).view(torch.uint32)

    def nearest(self, queries, k):
        torch, width = self.torch, self.BLOCK_SCORES // len(queries)
        scores, ids = [], []
        for first in range(0, len(self.factors), width):
            points = slice(first, first + width)
            block = torch.nn.functional.linear(queries, self.factors[points], self.lengths[points])
            best = block.topk(min(k, block.shape[1]), largest=False, sorted=False)
            del block
            scores.append(best.values)
            ids.append(best.indices + first)
        best = torch.cat(scores, 1).topk(k, largest=False)
        return best.values + queries.square().sum(1, keepdim=True), torch.cat(ids, 1).gather(1, best.indices)


CONTENDERS = [
    Contender("cpu/faiss", Faiss, tier="library", arrays="numpy"),
    Contender("cpu/sklearn", ScikitLearn, tier="library", arrays="numpy"),
    Contender("cuda/torch", Torch, tier="library", arrays="torch"),
]

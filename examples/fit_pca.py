"""Fits the pca workload's network with SciPy's Nelder-Mead, and tells what the fit costs on each device.

usage: fit_pca.py [EXAMPLES]

The optimiser works on a sample, through the objective as NumPy computes it. That function then races the
built-in contenders on all the examples, which also verifies it. With copies, a GPU's time for one call
includes sending the weights up and the error back, which is all that an optimiser needs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import fairspeed

HIDDEN, DIM, SAMPLE = 10, 2, 200
# Inputs and outputs of each layer.
LAYERS = [(DIM, HIDDEN), (HIDDEN, 1), (1, HIDDEN), (HIDDEN, DIM)]


def objective(weights, examples):
    values = examples
    for layer, (inputs, outputs) in enumerate(LAYERS):
        size = inputs * outputs
        values = values @ weights[:size].reshape(outputs, inputs).T + weights[size : size + outputs]
        values = np.tanh(values) if layer % 2 == 0 else values
        weights = weights[size + outputs :]
    return np.square(values - examples).sum(dtype=np.float64)


random = np.random.default_rng(1)
angle = random.uniform(0, np.pi, int(sys.argv[1]) if len(sys.argv) > 1 else 2**20)
examples = np.column_stack([np.cos(angle), np.sin(angle)]) + random.normal(0, 0.02, (len(angle), DIM))
sample = examples[:SAMPLE]

start = random.uniform(-1, 1, sum((inputs + 1) * outputs for inputs, outputs in LAYERS))
simplex = np.vstack([start, start + 0.5 * np.eye(len(start))])
options = {"initial_simplex": simplex, "adaptive": True, "maxfev": 20_000}
fit = minimize(objective, start, args=(sample,), method="Nelder-Mead", options=options)
line = np.linalg.eigvalsh(np.cov(examples.T)).min()
curve = objective(fit.x, examples) / len(examples)
print(f"Mean squared error of the best straight line: {line:.4f}")
print(f"Mean squared error of the network after {fit.nfev} calls: {curve:.4f}")

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "arc.npy"
    np.save(file, examples.astype(np.float32))
    mine = fairspeed.Contender("cpu/numpy", objective)
    results = fairspeed.run("pca", inputs=[file], contenders=[mine], budget=0.3)
print(results)

print(f"{fit.nfev} calls on all {len(examples)} examples would take:")
for row in results.measurements:
    if row.median_seconds and (row.device == "cpu" or row.transfer != "resident"):
        copies = "" if row.device == "cpu" else f", with {row.transfer} copies"
        print(f"  {fit.nfev * row.median_seconds:8.1f} s  {row.contender}{copies}")

"""A set's p-value against a plain burden test, at the same error rate."""

import numpy as np

from harness import each, heading, row
from studies import power_p

LEVEL = 1e-4


def main():
    heading("causal variants (300 simulations)", "burden test", "`p_value`")
    for name, *case in (
        ("all, odds ratio 2", 1, 2, False),
        ("half, odds ratio 3", 0.5, 3, False),
        ("a tenth, odds ratio 10", 0.1, 10, False),
        ("all, odds ratio 5 in either direction", 1, 5, True),
    ):
        power = np.mean(np.array(each(power_p, [(*case, seed) for seed in range(300)])) < LEVEL, axis=0)
        row(name, *(f"{share:.2f}" for share in power))

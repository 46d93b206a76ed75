"""How often the default run returns the planted bin."""

import numpy as np

from harness import each, heading, row
from studies import EPISTATIC, Plan, recovery, sparse_signal_p


def main():
    heading("planted (200 simulations)", "exact", "recall", "bystanders")
    plans = {f"10 of 50, noise {noise}": Plan(noise=noise) for noise in (0, 0.05, 0.1)}
    plans |= {
        "epistatic, 5 of 15": EPISTATIC,
        "10 of 500, 2,000 samples, noise 0.1": Plan(instances=2000, features=500, noise=0.1),
    }
    for name, plan in plans.items():
        exact, recall, bystanders, _ = np.mean(each(recovery, [(plan, seed) for seed in range(200)]), axis=0)
        row(name, f"{exact:.1%}", f"{recall:.3f}", f"{bystanders:.3f}")
    found = np.mean(np.array(each(sparse_signal_p, [(seed,) for seed in range(200)])) < 0.05)
    print(f"\n5 of 2,000 features at odds ratio 5: p < 0.05 in {found:.1%} of 200 simulations.")

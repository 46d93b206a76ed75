"""Simulated predictors of any number of classes, some of which copy one source."""

import numpy as np
import pandas as pd


def noisy(rng, truth, accuracy, n_classes):
    return np.where(
        rng.random(len(truth)) < accuracy, truth, (truth + rng.integers(1, n_classes, len(truth))) % n_classes
    )


def panel(seed, n_classes, n_items=1500, accuracies=(0.85, 0.8, 0.75, 0.6), n_copies=0, missing=0.1):
    """Items x predictors of classes or NaN, and the truth. The copies come last."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, n_items, p=np.arange(2, n_classes + 2) / np.arange(2, n_classes + 2).sum())
    source = noisy(rng, truth, 0.65, n_classes)
    columns = [noisy(rng, truth, each, n_classes) for each in accuracies]
    columns += [noisy(rng, source, 0.95, n_classes) for _ in range(n_copies)]
    votes = pd.DataFrame(
        np.transpose(columns), [f"i{i}" for i in range(n_items)], [f"p{j}" for j in range(len(columns))]
    )
    return votes.mask(rng.random(votes.shape) < missing).rename_axis("item"), pd.Series(truth, votes.index)

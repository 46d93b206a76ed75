"""MAVE-NN's additive model with global epistasis. Prints the test R2."""

import re
import sys

import mavenn
import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1], sep="\t")
changes = [re.findall(r"(\D)(\d+)(\D)", genotype.replace(",", "")) for genotype in table["genotype"]]
wild_type = dict(sorted({int(site): wild for row in changes for wild, site, _ in row}.items()))
x = np.array(["".join((wild_type | {int(site): state for _, site, state in row}).values()) for row in changes])
y, is_test = table["fitness"].to_numpy(), (table["split"] == "test").to_numpy()

model = mavenn.Model(
    L=len(wild_type),
    alphabet="protein*" if any("*" in sequence for sequence in x) else "protein",
    gpmap_type="additive",
    regression_type="GE",
    ge_noise_model_type="SkewedT",
    ge_heteroskedasticity_order=2,
)
model.set_data(x=x[~is_test], y=y[~is_test], validation_frac=0.1)
model.fit(learning_rate=1e-3, epochs=500, batch_size=64, early_stopping=True, early_stopping_patience=25, verbose=False)
print(f"\n{1 - np.mean((model.x_to_yhat(x[is_test]) - y[is_test]) ** 2) / np.var(y[is_test]):.3f}")

"""The authors' table of out-of-sample R2 (Park, Metzger and Thornton; result files of the 2023 preprint)."""

from bench_rfa import data_sets, fit
from harness import heading, row

AUTHORS = {
    "avGFP": (0.540, 0.949, 0.975),
    "ParD3-ParE3": (0.941, 0.954, 0.955),
    "Omicron": (0.884, 0.968, 0.987),
    "Lite ParD3": (0.947, 0.955),
    "CR9114-B, across replicates": (0.969, 0.978, 0.980),
    "GB1": (0.603, 0.934, 0.970),
}


def main():
    heading("data", "order", "authors", "`rfa`", "`rfa-fast`")
    total = 0
    for name, figures in AUTHORS.items():
        for order, theirs in enumerate(figures, 1):
            arguments = (*data_sets()[name], "--order", order, *(() if "replicates" in name else ("--folds", 10)))
            fits = [fit(command, *arguments, repeats=1) for command in ("rfa", "rfa-fast")]
            total += fits[0][0].seconds
            row(name, order, f"{theirs:.3f}", *(f"{r2:.4f}" for _, r2 in fits))
    cost, r2 = fit("rfa", *data_sets()["GB1"], "--order", 3, "--folds", 10, "--penalty", "hierarchical", repeats=1)
    print(f"\nGB1 at order 3 with `--penalty hierarchical`: {r2:.4f}, in {cost}.")
    print(f"The `rfa` column took {total:.0f} s.")

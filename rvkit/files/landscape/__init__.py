"""The files of `rfa`, `rfa-fast` and `predict`."""

"""The layout of PLINK's .bed: after three bytes, each variant has two bits for each sample, padded to a whole byte."""

BED_MAGIC = b"\x6c\x1b\x01"
SAMPLES_PER_BYTE = 4


def variant_size(n_samples: int) -> int:
    """In bytes."""
    return -(-n_samples // SAMPLES_PER_BYTE)


def bed_size(n_samples: int, n_variants: int) -> int:
    """In bytes."""
    return len(BED_MAGIC) + n_variants * variant_size(n_samples)

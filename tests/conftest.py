import os

from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it; the tests run two at a time
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

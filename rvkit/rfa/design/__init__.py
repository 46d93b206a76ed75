"""Which effects a model has, and the products with their design matrix."""

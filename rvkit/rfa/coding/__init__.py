"""What the columns of a design stand for: the cells of site-combinations, or mutations of a wild type."""

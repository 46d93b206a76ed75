"""The hierarchical penalty: effects as sums of shared parts, whose variances are estimated from the data."""

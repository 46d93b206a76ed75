"""The burden of a mask, which is a sample's count of its alleles: its test and its effect."""

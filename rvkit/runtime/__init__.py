"""How work is compiled, spread over cores and resumed."""

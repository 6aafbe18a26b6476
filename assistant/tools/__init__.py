"""Tools that a model can call, and judges of what they found."""

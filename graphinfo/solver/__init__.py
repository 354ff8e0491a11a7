"""One atom's marginals in, its maximum-entropy distribution out. Logarithms are natural."""

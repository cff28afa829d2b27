"""The verdicts on a fixed point: its eigenvalues within and across its face, and the Nash property."""

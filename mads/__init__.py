"""Multi-agent learning dynamics: derived equations, fixed points, orbits and reports."""

import lazy_loader

# The exports stand in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

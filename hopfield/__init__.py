"""Every attractor and basin of a Hopfield network, exactly, before and after Hebbian learning."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

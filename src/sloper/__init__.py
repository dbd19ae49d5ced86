"""Sloper turns body measurements into clothes that fit.

The public names are listed in `__init__.pyi`. Each is imported on first access, so importing the package is fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""What every layer uses: errors, names, files, workers and the model cache."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

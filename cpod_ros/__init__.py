"""Safety boxes with a stated probability of containing the detected object."""

import lazy_loader

# __init__.pyi lists the exports. Each is imported on first use, so a node loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

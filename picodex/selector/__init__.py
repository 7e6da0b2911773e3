"""The annotator: what a record's text says about its population, interventions and outcomes."""

import lazy_loader

# Deferred, so that `--help`, or an indexing run with nothing new to annotate, never pays for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

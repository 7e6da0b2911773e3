"""Vectors of concepts, records and triplets, and the FAISS indexes over them. Reading them needs no torch."""

from picodex.vectors.space import ConceptSpace

__all__ = ["ConceptSpace"]

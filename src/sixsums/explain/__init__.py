"""The derivation and the geometry of its figures, as data that the renderers only format."""

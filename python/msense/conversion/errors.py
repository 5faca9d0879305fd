class UnsupportedError(ValueError):
    """Something has no counterpart among msense's stages."""

"""Running one model in several places, with the same answers as in one."""

from msense.offloading.placed import PlacedModel, cut, share, share_classes, split
from msense.offloading.session import FallbackWarning

__all__ = ["FallbackWarning", "PlacedModel", "cut", "share", "share_classes", "split"]

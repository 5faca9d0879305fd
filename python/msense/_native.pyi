# Made by SWIG from include/msense.h; the names are the header's without their prefix.
from typing import Any

def __getattr__(name: str) -> Any: ...

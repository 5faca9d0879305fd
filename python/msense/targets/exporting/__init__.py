"""Writing a model as a C project that needs nothing else."""

from msense.targets.exporting.project import code_size, export

__all__ = ["code_size", "export"]

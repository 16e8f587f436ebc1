"""R's caTools package: seeded train/test splits."""

from rcompat._tuning.splits import sample_split

__all__ = ["sample_split"]

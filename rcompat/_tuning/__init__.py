"""Seeded splits, and tuning by resampling.

`train` reads its `data` and a `grid`, and one loop (`resampling`) fits any entry of `methods` to each resample. The
scores (`metrics`) become `tables`, from which a model is selected and refitted as the `result`.
"""

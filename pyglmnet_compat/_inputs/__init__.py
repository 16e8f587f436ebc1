"""Validated options and data of one call."""

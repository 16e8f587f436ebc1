"""Cross-validation, for every family and for the group lasso."""

"""The result classes, with their predictions, labels and plots."""

"""Best-subset and greedy subset selection."""

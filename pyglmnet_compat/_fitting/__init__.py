"""From the arguments of one call to its fitted paths: it chooses the design, and combines it with a family."""

"""All cameras together: alignment, birth and death, identities and results."""

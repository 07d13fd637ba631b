"""COST: choose the cameras for each person, and tell each node what to work on."""

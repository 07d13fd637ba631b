"""Simulated sites: walkers, pictures and faults. Nothing here is shared with the detector."""

"""What both sides need: geometry, calibration, the site file, messages and transport."""

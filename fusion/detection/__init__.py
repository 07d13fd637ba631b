"""Find the people in one instant's maps."""

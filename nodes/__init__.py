"""One camera: sources, background, projected features and the node's loop."""

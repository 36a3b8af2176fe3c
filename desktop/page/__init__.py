"""One page under its heatmap."""

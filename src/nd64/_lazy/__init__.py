"""Lazy arrays: their graph, and the planner that turns it into arrays which are computed as they are read."""

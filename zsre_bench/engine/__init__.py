"""Models, batching, the training loop and timing, shared by every method."""

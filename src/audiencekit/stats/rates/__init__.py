"""What several counts would have been at some multiple of their rates."""

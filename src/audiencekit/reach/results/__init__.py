"""What a user gets back: one campaign's fit, or many."""

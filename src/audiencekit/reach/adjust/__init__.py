"""Steps from one estimate to another."""

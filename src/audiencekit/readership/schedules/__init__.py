"""What a schedule of insertions delivers."""

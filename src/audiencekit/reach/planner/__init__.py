"""What a media planner asks of one fit: frequency, build-up and cost."""

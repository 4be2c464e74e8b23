"""Who an online campaign reached that TV did not."""

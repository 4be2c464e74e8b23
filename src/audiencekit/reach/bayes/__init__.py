"""The default estimator: it learns how far each source is biased and each pair of media is dependent."""

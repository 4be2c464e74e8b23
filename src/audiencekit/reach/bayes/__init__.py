"""The default estimator: it learns how far each of the paper's two assumptions holds, and borrows that far."""

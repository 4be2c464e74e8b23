"""Results as pages, workbooks and terminal text."""

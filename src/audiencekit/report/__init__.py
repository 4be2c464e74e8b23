"""Results as charts, pages, workbooks and terminal text."""

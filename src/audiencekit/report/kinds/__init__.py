"""One module for each kind of result: its tables, its printout and its report."""

"""Blocks as text, HTML, Excel and Matplotlib figures. Nothing here knows a result."""

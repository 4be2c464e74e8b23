"""The methods of Chen et al., which are for two media: trees, closed forms and panel sizes."""

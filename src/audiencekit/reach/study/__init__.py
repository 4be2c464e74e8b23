"""The simulation of section 6 of Chen et al.: draw panels from a known population and score each method."""

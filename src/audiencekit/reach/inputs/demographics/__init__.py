"""Who people are: levels, bands and the census, however each file describes them."""

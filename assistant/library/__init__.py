"""Pages read and documents added, and the ways of finding a passage in them."""

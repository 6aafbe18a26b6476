"""Reports: an outline that the user may edit, and a searched and checked section for each heading."""

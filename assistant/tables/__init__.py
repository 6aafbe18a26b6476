"""A table with a row for each document: plan the columns, fill each row, and compute the rest."""

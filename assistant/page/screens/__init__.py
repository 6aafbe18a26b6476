"""A module for each screen. The server takes the `routes` of all of them."""

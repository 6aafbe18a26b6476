"""From a message to a checked answer."""

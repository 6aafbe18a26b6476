"""The page in the browser: templates that the server renders, and events that it streams."""

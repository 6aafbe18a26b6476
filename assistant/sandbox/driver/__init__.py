"""Programs that run inside the sandbox. They are sent as text and need only a stock Python 3.9."""

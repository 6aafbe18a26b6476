"""One turn: the router names the first steps, and the writer answers or takes more."""

"""Values that every layer shares. Nothing here does I/O or imports a heavy library."""

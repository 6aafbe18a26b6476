"""Every word that we say to the chat model."""

"""The screens for what is kept: conversations, the library and memories."""

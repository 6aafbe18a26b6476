"""Dialogs and browsers that open over the conversation."""

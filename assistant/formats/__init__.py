"""Bytes to Markdown: HTML, PDF, DOCX, CSV and text."""

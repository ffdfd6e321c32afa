"""Reads from PDFium what a page shows, as the words, rules and pictures that the layout takes."""

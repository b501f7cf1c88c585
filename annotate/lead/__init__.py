"""The lead's console, with one module for each tab."""

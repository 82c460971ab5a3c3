"""A handler per file format. Each says what a file carries besides its picture, and removes it.

Both come from one reading of the file, so they cannot disagree. Removing goes by a list of what
may stay, so a kind of metadata that nobody here has heard of goes too.
"""

"""Text and codes: a third feature source beside objects and concepts.

What is read stays inside this package. Only its kind and its place come out.
"""

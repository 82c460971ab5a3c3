"""From files to pixels and back: the one decoder, what else a file carries, and copies."""

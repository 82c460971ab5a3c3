"""From files to pixels: the one decoder, finding photos, their metadata, and thumbnails."""

"""What every other package uses: errors, files, stored formats, users' tables and workers."""

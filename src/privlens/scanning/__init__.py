"""From what the finders found to findings and verdicts: kinds, grading and profiles."""

"""The paper's two figures, and the further charts."""

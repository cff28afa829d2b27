"""Format-neutral documents and figures, and their renderers."""

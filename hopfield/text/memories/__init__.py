"""Recall and the completion of cues in words."""

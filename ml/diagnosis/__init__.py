"""Telling tumours from normals: the samples, the panel, and how well it does."""

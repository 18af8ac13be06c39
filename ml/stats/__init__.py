"""Statistics, array in and array out. Matrices are genes by samples."""

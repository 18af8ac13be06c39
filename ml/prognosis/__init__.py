"""Risk scores for survival: the patients, the validation, and the tables that describe it."""

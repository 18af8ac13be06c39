"""Files in; tidy records out, with names as written and a report of what was dropped."""

"""Tables in text: where the table lies in a file, and which of its lines are rows."""

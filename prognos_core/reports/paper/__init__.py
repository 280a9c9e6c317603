"""What a report says, and in what order: its exhibits, methods, checklists and outline."""

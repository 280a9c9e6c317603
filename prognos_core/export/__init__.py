"""Results as files: tables, reports and projects."""

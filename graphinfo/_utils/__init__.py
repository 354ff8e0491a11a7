"""What every layer shares: errors, text, reports, progress and parallel work."""

"""What every analysis of several cohorts stands on."""

"""Files as people save them, turned into cohorts, signatures and networks."""

"""Figures and the HTML report, from the summary of result files that the lockstep program writes."""

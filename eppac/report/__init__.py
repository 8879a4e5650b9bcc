"""Predictions to look at: the HTML report, and its sentence view for notebooks."""

from eppac.report.api import build_report, show

__all__ = ["build_report", "show"]

"""Runs as people read them."""

from msbench.report.page import html_page
from msbench.report.writing import write_report
from msbench.scoring.whereabouts import Sounds

__all__ = ["Sounds", "html_page", "write_report"]

"""Exposure logs, viewing sessions and days in tabulation."""

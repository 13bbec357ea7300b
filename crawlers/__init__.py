"""Weibo's replies to records."""

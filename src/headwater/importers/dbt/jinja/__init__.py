"""Renders the Jinja of hooks and macros as far as a manifest allows, without running any of it as code."""

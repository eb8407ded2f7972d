"""The code behind the public Python API, which `headwater/__init__.py` exports."""

"""An example of a Headwater plug-in. docs/how-to/plug-ins.md explains it."""

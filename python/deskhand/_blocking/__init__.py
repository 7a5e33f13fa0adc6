# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""The blocking form of `deskhand.aio`."""

"""The Python interface: `Memory`, its async twin, and their two back ends."""

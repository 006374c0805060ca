"""What operators do: erase, rebuild, migrate, verify, export, and look at dead letters and costs."""

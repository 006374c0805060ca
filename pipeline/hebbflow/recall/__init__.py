"""Reading the stores: recall, lists, the profile and neighbourhoods."""

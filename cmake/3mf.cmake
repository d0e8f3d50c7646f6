# What the 3MF reader needs.

"""From no soul to a founded one. Its model, channel and phone steps are the settings of the same names."""

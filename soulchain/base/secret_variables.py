"""The variables in which a user may give us a secret. We only read them, and no process that we start gets them."""

PASSPHRASE_VARIABLE = "SOULCHAIN_PASSPHRASE"
ARCHIVE_PASSWORD_VARIABLE = "SOULCHAIN_ARCHIVE_PASSWORD"

SECRET_VARIABLES = (PASSPHRASE_VARIABLE, ARCHIVE_PASSWORD_VARIABLE)

"""The methods of `Soul`, one module for each area. They only pass calls on to whichever process owns the store."""

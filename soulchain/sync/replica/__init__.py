"""The soul as documents: where the store's sealed records and the kinds' merging meet."""
